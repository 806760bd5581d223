// Runs a folder's own `main`, which takes `REPEATS INPUT... OUTPUT... [WEIGHTS]` as raw files and
// prints its best time.
#pragma once

#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Process.h"
#include "sim/Runner.h"

namespace lockstep {

struct Driver {
  ScratchFolder scratch;
  Manifest manifest;
  std::string weightsPath; ///< Empty if there are no weights.
  mlir::MLIRContext *context;

  static llvm::Expected<Driver> open(llvm::StringRef folder, mlir::MLIRContext *context);

  /// Where the program is to be built.
  std::string path() const { return joinPath(scratch.path(), "driver"); }

  /// `command` has the words before those arguments. `explain` says why a run failed.
  llvm::Expected<RunResult>
  run(std::vector<std::string> command, llvm::ArrayRef<Tensor> inputs, int repeat,
      const Deadline &deadline,
      llvm::function_ref<llvm::Error(const CommandResult &)> explain) const;
};

} // namespace lockstep
