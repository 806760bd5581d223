// What the `lockstep` commands do. `program` is a case folder or an MLIR file.
#pragma once

#include "golden/Options.h"
#include "golden/report/Report.h"

namespace lockstep {

/// Runs one path, the interpreter by default, and writes the outputs to the output folder.
Report runProgram(llvm::StringRef program, const Options &options);

/// Compares the source with its expected outputs, with each path's IR on the way down, and with
/// each path's result. A finding is saved in the reproducer folder, if there is one.
Report checkProgram(llvm::StringRef program, const Options &options);

/// Writes a self-contained folder for `target` to the output folder.
Report compileProgram(llvm::StringRef program, llvm::StringRef target, const Options &options);

/// Counts the hardware's cycles with no data and no simulator.
Report estimateProgram(llvm::StringRef program, const Options &options);

/// Records a fault in Lockstep that was met while working on `program`, and saves the case. It
/// parses no MLIR, so it is safe after a crash. `pass` is the pass that was running, if any.
void reportFault(llvm::StringRef program, const Options &options, llvm::StringRef pass,
                 Report &report);

} // namespace lockstep
