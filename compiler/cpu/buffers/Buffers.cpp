#include "compiler/cpu/buffers/Buffers.h"

#include "semantics/ir/Signature.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace lockstep::cpu {

Value rootBuffer(Value view) {
  while (true) {
    if (auto op = view.getDefiningOp<ViewLikeOpInterface>())
      view = op.getViewSource();
    else if (auto transpose = view.getDefiningOp<memref::TransposeOp>())
      view = transpose.getIn();
    else
      return view;
  }
}

/// Whether `root` is storage of its own. The entry's caller promises that of its arguments.
static bool isStorage(Value root) {
  if (auto argument = dyn_cast<BlockArgument>(root)) {
    auto function = dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
    return function && argument.getOwner()->isEntryBlock() &&
           (function->hasAttr(signatureAttribute) || function.isPublic());
  }
  return isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp>(root.getDefiningOp());
}

bool mayOverlap(Value first, Value second) {
  first = rootBuffer(first);
  second = rootBuffer(second);
  auto firstGlobal = first.getDefiningOp<memref::GetGlobalOp>();
  auto secondGlobal = second.getDefiningOp<memref::GetGlobalOp>();
  if (firstGlobal && secondGlobal)
    return firstGlobal.getName() == secondGlobal.getName();
  return first == second || !isStorage(first) || !isStorage(second);
}

bool readsWhatItWrites(linalg::LinalgOp op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  return llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
    auto overlaps = [&](Value other) {
      return isa<MemRefType>(output.get().getType()) && isa<MemRefType>(other.getType()) &&
             mayOverlap(output.get(), other);
    };
    AffineMap map = op.getMatchingIndexingMap(&output);
    return llvm::any_of(captured, overlaps) ||
           llvm::any_of(op->getOpOperands(), [&](OpOperand &other) {
             bool isSameElement = op.isDpsInput(&other) && other.get() == output.get() &&
                                  op.getMatchingIndexingMap(&other) == map && map.isPermutation();
             return &other != &output && !isSameElement && overlaps(other.get());
           });
  });
}

void createCopy(OpBuilder &builder, Location loc, Value source, AffineMap sourceMap, Value target,
                AffineMap targetMap) {
  SmallVector<utils::IteratorType> loops(sourceMap.getNumDims(), utils::IteratorType::parallel);
  linalg::GenericOp::create(builder, loc, ValueRange{source}, ValueRange{target},
                            ArrayRef<AffineMap>{sourceMap, targetMap}, loops,
                            [](OpBuilder &body, Location at, ValueRange elements) {
                              linalg::YieldOp::create(body, at, elements[0]);
                            });
}

} // namespace lockstep::cpu
