#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Lanes.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_BUILDSUMTREES
#include "compiler/hardware/TensorPasses.h.inc"

static LogicalResult replaceByTree(vector::MultiDimReductionOp sum) {
  VectorType rows = sum.getSourceVectorType();
  if (sum.getKind() != vector::CombiningKind::ADD || !isa<FloatType>(rows.getElementType()) ||
      rows.getRank() != 2 || sum.getReductionDims() != ArrayRef<int64_t>{0})
    return sum.emitOpError("needs to add the rows of a matrix of floats to become hardware");
  ImplicitLocOpBuilder builder(sum.getLoc(), sum);
  auto add = [&](Value left, Value right) -> Value {
    return arith::AddFOp::create(builder, left, right);
  };
  Value terms = reshapeVector(builder, sum.getSource(), flatType(rows));
  sum.replaceAllUsesWith(add(sum.getAcc(), combineRows(builder, terms, rows.getDimSize(1), add)));
  return success();
}

namespace {

struct BuildSumTrees : impl::BuildSumTreesBase<BuildSumTrees> {
  using BuildSumTreesBase::BuildSumTreesBase;

  void runOnOperation() override {
    for (dataflow::TaskOp task : collect<dataflow::TaskOp>(getOperation())) {
      if (!holds<vector::MultiDimReductionOp>(task))
        continue;
      if (failed(forEach<vector::MultiDimReductionOp>(task, replaceByTree)))
        return signalPassFailure();
      eraseDeadOps(task);
    }
  }
};

} // namespace
} // namespace lockstep::hardware
