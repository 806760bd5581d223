// Counts the parts of a netlist that Yosys wrote as JSON, and finds its deepest path.
#pragma once

#include "sim/synthesis/Synthesis.h"

#include "llvm/Support/JSON.h"

namespace lockstep {

/// Paths are followed into and out of the modules under `top`. Its own ports count as registers.
/// Fails on a part that is neither such a module nor a known primitive, and on a loop of logic.
llvm::Expected<SynthesizedKernel> measureNetlist(const llvm::json::Value &netlist,
                                                 llvm::StringRef top);

} // namespace lockstep
