// Maps a compiled folder to an UltraScale+ FPGA with Yosys. docs/synthesis.md gives the method.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/Resources.h"

#include <map>
#include <vector>

namespace lockstep {

/// A way through logic from a register, a memory or a port to another.
struct LogicPath {
  int64_t levels = 0; ///< Its delay in LUTs with their wires, rounded up.
  std::string from, to;
};

/// One lane of a floating operator or a divider. It is mapped once, however often it is used.
struct SynthesizedCell {
  std::string name;
  std::map<std::string, int64_t> parameters;
  int64_t copies = 0;
  Resources resources; ///< Of one copy.
  int64_t levels = 0;
};

struct SynthesizedKernel {
  std::string top;
  Resources resources;
  int64_t storageLuts = 0; ///< Those of its LUTs that are memories or shift registers.
  LogicPath deepest;
  std::vector<SynthesizedCell> cells;
};

struct Synthesis {
  std::string tool; ///< With its version.
  std::vector<SynthesizedKernel> kernels;
};

/// Fails as `Unavailable`, saying what to install, if there is no Yosys.
llvm::Error checkSynthesisAvailable();

/// Maps each kernel's `axi_top`, and leaves the folder as it is.
llvm::Expected<Synthesis> synthesize(llvm::StringRef folder, const Deadline &deadline);

} // namespace lockstep
