// The values that a pipeline carries between iterations, as variables in front of its loops.
#pragma once

#include "compiler/cxx/Statements.h"
#include "compiler/hardware/PassSupport.h"

#include "llvm/ADT/MapVector.h"

namespace lockstep::hardware::hls {

/// A chain of carried values, as interleaved sums have, becomes one array whose rows take turns.
class Carried {
public:
  explicit Carried(dataflow::PipelineOp pipeline) : pipeline(pipeline) {}

  /// Notes that an op uses this carried value. Gives the value to keep for it, the first time.
  mlir::Value expect(mlir::Value carried);
  /// After all uses have been announced.
  void declare(cxx::Code &code, cxx::Statements &statements);
  /// Ends an iteration.
  void update(cxx::Code &code, cxx::Statements &statements) const;

private:
  struct History {
    llvm::SmallVector<std::pair<mlir::Value, int64_t>, 1> uses; ///< With their ages, in iterations.
    int64_t rows = 1;
    std::string oldest; ///< The variable, or its row whose turn it is.
  };

  bool isCarried(mlir::Value value) const;
  bool movesCarriedLanes() const;

  dataflow::PipelineOp pipeline;
  llvm::MapVector<mlir::Value, History> histories;
  std::map<int64_t, std::string> turns; ///< A counter for each number of rows.
};

/// The least interval at which each carried value is ready for its use.
int64_t leastInterval(dataflow::PipelineOp pipeline);

/// The `select` that keeps a guarded read's token until the next, if the read has no other use.
/// Such a pair is one variable that is assigned under the guard.
mlir::Value keeperOf(mlir::Operation *read);

} // namespace lockstep::hardware::hls
