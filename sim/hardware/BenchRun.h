// Runs a simulator that speaks the test bench's protocol, and the host's steps between its kernels.
#pragma once

#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"
#include "sim/Runner.h"

namespace lockstep {

/// A compiled hardware folder, and the place where its simulator is built and run.
struct BenchFolder {
  /// `scratch` gets a link to each of `parts`. Links keep the user's path, whatever it holds, out
  /// of Makefiles.
  static llvm::Expected<BenchFolder> open(llvm::StringRef folder,
                                          llvm::ArrayRef<llvm::StringRef> parts);

  /// Where the simulator must be built.
  std::string simulator() const { return joinPath(scratch.path(), "objects/simulate"); }

  std::string folder;
  ScratchFolder scratch;
  Manifest manifest;
  int64_t cycleLimit = 0;
};

struct BenchOptions {
  /// Where the first run's waveform goes; empty for nowhere. The simulator gets `+waveform=NAME`.
  std::string waveform;
  /// The simulator's own arguments, by the number of its run, from 1.
  std::function<std::vector<std::string>(int run)> arguments;
};

/// The simulator has been built.
llvm::Expected<std::unique_ptr<Executable>> loadBench(BenchFolder bench, BenchOptions options,
                                                      mlir::MLIRContext *context,
                                                      const Deadline &deadline);

/// The line of a tool's output that most likely says what went wrong.
std::string firstComplaint(llvm::StringRef output);

} // namespace lockstep
