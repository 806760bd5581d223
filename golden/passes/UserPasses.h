// The forms that a user's own passes give a program: by `--pipeline`, `--against` or `--log`.
#pragma once

#include "golden/judge/Lowering.h"

namespace lockstep {

inline bool hasUserPasses(const Options &options) {
  return options.pipeline || options.against || !options.log.empty();
}

/// The case's program, read through the opt tool if Lockstep cannot parse it. Null where a log
/// stands in for it; `notes` then says why, if the user named a program.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
loadSource(const CaseFiles &files, mlir::MLIRContext *context, std::vector<std::string> &notes);

/// Runs the options' pipeline on a copy of `module`, here or through the opt tool, and never in
/// this process. Fails only on a pipeline that cannot be read, or that a case may not hold.
llvm::Expected<Lowering> runPipeline(const CaseFiles &files, mlir::ModuleOp module);

/// The steps of the log, or else of the second file, or else of the pipeline, with their kinds.
llvm::Expected<Lowering> traceUserPasses(const CaseFiles &files, mlir::ModuleOp source,
                                         mlir::MLIRContext *context,
                                         std::vector<std::string> &notes);

/// Control characters become spaces.
std::string quoteForShell(llvm::StringRef text);

/// Gives the flags that no case.toml can hold and that the case in `folder` needs, quoted for a
/// shell, and adds them to its case.toml as a comment.
llvm::Expected<std::string> noteNeededFlags(llvm::StringRef folder, const Options &options);

} // namespace lockstep
