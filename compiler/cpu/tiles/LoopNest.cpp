#include "compiler/cpu/tiles/LoopNest.h"

#include "compiler/cpu/buffers/Buffers.h"
#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::cpu {

static bool isScalar(Type type) { return type.isIntOrIndexOrFloat(); }

static bool onlyComputes(linalg::LinalgOp op) {
  return llvm::all_of(op.getBlock()->without_terminator(), [&](Operation &inner) {
    if (auto load = dyn_cast<memref::LoadOp>(inner))
      return isScalar(load.getType()) && llvm::none_of(op.getDpsInits(), [&](Value output) {
               return mayOverlap(load.getMemRef(), output);
             });
    return inner.getNumRegions() == 0 && isMemoryEffectFree(&inner) && inner.getNumResults() == 1 &&
           isScalar(inner.getResult(0).getType());
  });
}

/// Whether an iteration could read or overwrite what one for another output element wrote.
static bool operandsInterfere(linalg::LinalgOp op, bool reduces) {
  for (OpOperand &output : op.getDpsInitsMutable()) {
    for (OpOperand &other : op->getOpOperands()) {
      if (&other == &output || !isa<MemRefType>(other.get().getType()) ||
          !mayOverlap(other.get(), output.get()))
        continue;
      if (reduces || other.get() != output.get() ||
          op.getMatchingIndexingMap(&other) != op.getMatchingIndexingMap(&output))
        return true;
    }
  }
  return false;
}

static void chooseRegisterBlock(LoopNest &nest, linalg::LinalgOp op, VectorUnit unit) {
  for (unsigned loop : nest.outputLoops)
    if (nest.extents[loop] > 1)
      nest.laneLoop = loop;
  if (!nest.laneLoop)
    return;

  // Six rows of accumulators take three quarters of the registers; operands need the rest.
  constexpr int64_t rows = 6;
  int64_t registersPerRow = std::max(1U, unit.registers / 8);
  int64_t widest = 1;
  for (Type type : op->getOperandTypes())
    widest = std::max(widest, elementBytes(getElementTypeOrSelf(type)));
  nest.registerLanes = std::max<int64_t>(1, unit.bits / 8 / widest);
  nest.lanes = registersPerRow * nest.registerLanes;
  if (nest.reducedLoops.empty())
    return;

  int64_t longest = 1;
  for (unsigned loop : nest.outputLoops) {
    bool sharesVectors = llvm::none_of(op.getDpsInputOperands(), [&](OpOperand *input) {
      AffineMap map = op.getMatchingIndexingMap(input);
      return map.isFunctionOfDim(*nest.laneLoop) && map.isFunctionOfDim(loop);
    });
    if (loop != nest.laneLoop && sharesVectors && nest.extents[loop] > longest) {
      longest = nest.extents[loop];
      nest.rowLoop = loop;
      nest.rows = rows;
    }
  }
}

std::optional<LoopNest> LoopNest::of(linalg::LinalgOp op, VectorUnit unit) {
  if (!op.hasPureBufferSemantics() || op.hasDynamicShape() || op.getNumDpsInits() == 0 ||
      !onlyComputes(op) || !llvm::all_of(op.getBlock()->getArgumentTypes(), isScalar))
    return std::nullopt;

  LoopNest nest{.extents = op.getStaticLoopRanges()};
  AffineMap first = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  for (OpOperand &output : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
        getUnusedDimsBitVector({map}) != getUnusedDimsBitVector({first}))
      return std::nullopt;
  }
  for (AffineExpr index : first.getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      nest.outputLoops.push_back(loop.getPosition());
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    if (!first.isFunctionOfDim(loop))
      nest.reducedLoops.push_back(loop);
  if (operandsInterfere(op, !nest.reducedLoops.empty()))
    return std::nullopt;
  chooseRegisterBlock(nest, op, unit);
  return nest;
}

std::optional<int64_t> stepAlong(AffineExpr index, unsigned loop) {
  if (!index.isFunctionOfDim(loop))
    return 0;
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return 1;
  std::optional<int64_t> left = stepAlong(binary.getLHS(), loop);
  std::optional<int64_t> right = stepAlong(binary.getRHS(), loop);
  if (left && right && index.getKind() == AffineExprKind::Add)
    return *left + *right;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  if (left && factor && index.getKind() == AffineExprKind::Mul)
    return *left * factor.getValue();
  return std::nullopt;
}

void forEachSpan(OpBuilder &builder, Location loc, int64_t extent, int64_t size,
                 function_ref<void(Span)> emit) {
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  int64_t covered = extent - extent % size;
  if (covered == size) {
    emit({constant(0), size});
  } else if (covered > size) {
    Value begin = constant(0);
    Value end = constant(covered);
    auto loop = scf::ForOp::create(builder, loc, begin, end, constant(size));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(loop.getBody());
    emit({loop.getInductionVar(), size});
  }
  if (covered < extent)
    emit({constant(covered), extent - covered});
}

void forEachBlock(OpBuilder &builder, Location loc, const LoopNest &nest, ArrayRef<unsigned> loops,
                  MutableArrayRef<Span> spans, function_ref<void()> emit) {
  if (loops.empty())
    return emit();
  unsigned loop = loops.front();
  forEachSpan(builder, loc, nest.extents[loop], nest.blockSize(loop), [&](Span span) {
    spans[loop] = span;
    forEachBlock(builder, loc, nest, loops.drop_front(), spans, emit);
  });
}

} // namespace lockstep::cpu
