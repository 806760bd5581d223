// Turns what another compiler printed into the forms of one program.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/passes/DumpLog.h"

namespace lockstep {

/// Gives a step for each pass in the log, with each dumped function spliced into its module.
/// `source`, which may be null, is what the compiler was given.
Lowering replayLog(const DumpLog &log, mlir::ModuleOp source, mlir::MLIRContext *context);

/// One step, which bears the file's name, from `source` to the program in `file`.
llvm::Expected<Lowering> replayFile(llvm::StringRef file, mlir::ModuleOp source);

} // namespace lockstep
