#include "compiler/hardware/host/DataDependence.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace lockstep::hardware {

static bool isCounter(BlockArgument argument) {
  auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
  auto counters = loop ? loop.getLoopInductionVars() : std::nullopt;
  return counters && llvm::is_contained(*counters, argument);
}

/// Whether any of the scalars is made of more than constants, sizes and loop counters.
static bool dependOnData(ValueRange scalars) {
  SetVector<Value> all(llvm::from_range, scalars);
  for (size_t next = 0; next < all.size(); ++next) {
    Operation *source = all[next].getDefiningOp();
    if (isa_and_present<tensor::DimOp>(source))
      continue;
    if (isa<ShapedType>(all[next].getType()) ||
        (source ? source->getNumRegions() != 0 : !isCounter(cast<BlockArgument>(all[next]))))
      return true;
    if (source)
      all.insert_range(source->getOperands());
  }
  return false;
}

bool isDataDependentLoop(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return dependOnData({loop.getLowerBound(), loop.getUpperBound(), loop.getStep()});
  if (auto loop = dyn_cast<affine::AffineForOp>(op))
    return dependOnData(loop.getControlOperands());
  return isa<scf::WhileOp>(op);
}

} // namespace lockstep::hardware
