// From a path's name and a lowered program to something that runs.
#pragma once

#include "golden/cases/Case.h"
#include "semantics/ir/Files.h"
#include "sim/Runner.h"

namespace lockstep {

/// Every path's name, in the order of reports.
llvm::ArrayRef<llvm::StringRef> pathNames();

/// Refuses a name that is none of `pathNames`.
llvm::Error checkPathName(llvm::StringRef name);

/// Fails as `Unavailable` for a path that `options` has no target for.
llvm::Expected<const Target *> targetOf(llvm::StringRef path, const Options &options);

/// Fails as `Unavailable` if this machine cannot run the path.
llvm::Expected<const Runner *> runnerOf(llvm::StringRef path);

/// The same as `targetOf`, for a command that has one path: the failure names it.
llvm::Expected<const Target *> soleTargetOf(llvm::StringRef path, const Options &options);

/// Writes the target's folder, and records in its manifest the options that shaped it.
llvm::Error emitFolder(const Case &source, const Target &target, mlir::ModuleOp lowered,
                       llvm::StringRef folder, bool isExported = false);

/// Of the program as MLIR prints it, so that comments, names and encodings do not count.
std::string digestOf(mlir::ModuleOp module);

/// With `--compiled`, checks that the folder is this program's, and takes the path and the options
/// that it was compiled with.
llvm::Error adoptCompiledFolder(Case &source);

/// Refuses a waveform that no path would write, or that would replace another kind of file.
llvm::Error checkWaveform(const Options &options);

/// A loaded folder: the user's, or one that lives as long as this does.
struct Backend {
  std::optional<ScratchFolder> scratch;
  std::unique_ptr<Executable> executable;

  /// `lowered` is not read with `--compiled`.
  static llvm::Expected<Backend> build(const Case &source, const Target &target,
                                       mlir::ModuleOp lowered, const Deadline &deadline);
};

} // namespace lockstep
