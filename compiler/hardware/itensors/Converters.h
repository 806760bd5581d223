// Builds the two tasks of a converter.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

/// Replaces the converter by a task that fills blocks and one that drains them.
void materializeConverter(dataflow::ITensorConverterOp converter, llvm::StringRef fillName,
                          llvm::StringRef drainName);

} // namespace lockstep::hardware
