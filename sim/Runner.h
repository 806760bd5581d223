// Runs a folder that the compiler wrote. Each path has one runner.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/Tensor.h"

#include <memory>
#include <optional>
#include <vector>

namespace lockstep {

enum class RunMode : uint8_t { Interpreted, Native, Emulated, Simulated, Device };

struct RunResult {
  std::vector<Tensor> outputs;
  RunMode mode = RunMode::Native;
  double seconds = 0;            ///< The best of the repeats, without loading or building.
  std::optional<int64_t> cycles; ///< Clock cycles, where the path has a clock.
  int64_t hostOps = 0;           ///< What hardware left to the host.

  /// The same program built another way, which has to give the same outputs.
  struct Route {
    std::string name;
    std::vector<Tensor> outputs;
  };
  std::vector<Route> otherRoutes;
  std::string route;  ///< That of `outputs`, where a path has several.
  std::string remark; ///< On what could not be run.
  /// Each layer of a folder that was compiled to profile, and its best time in seconds.
  std::vector<std::pair<std::string, double>> profile;
};

/// A folder that has been built or loaded, ready for any number of runs.
class Executable {
public:
  virtual ~Executable() = default;

  /// `inputs` have the manifest's types. A fault in the compiled code never takes the caller down.
  virtual llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                        const Deadline &deadline) = 0;
};

class Runner {
public:
  virtual ~Runner() = default;

  /// The name of its path.
  virtual llvm::StringRef name() const = 0;

  /// Fails as `Unavailable`, saying what to install, if this machine cannot run the path.
  virtual llvm::Error checkAvailable() const = 0;

  /// Leaves `folder` as it is. The folder and the context must outlive the result.
  virtual llvm::Expected<std::unique_ptr<Executable>>
  load(llvm::StringRef folder, mlir::MLIRContext *context, const Deadline &deadline) const = 0;

  /// The same, and the first run writes the file `waveform`. A path with no clock writes none.
  virtual llvm::Expected<std::unique_ptr<Executable>>
  loadWithWaveform(llvm::StringRef folder, llvm::StringRef /*waveform*/, mlir::MLIRContext *context,
                   const Deadline &deadline) const {
    return load(folder, context, deadline);
  }
};

/// Null if there is none of that name.
const Runner *findRunner(llvm::StringRef name);

} // namespace lockstep
