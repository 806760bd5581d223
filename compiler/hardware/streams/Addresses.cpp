#include "compiler/hardware/streams/Addresses.h"

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/itensors/Tasks.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

static std::optional<StridedWalk> walkOfSum(ValueRange terms, ArrayRef<int64_t> weights,
                                            Operation *op) {
  MLIRContext *context = op->getContext();
  Values indices;
  SmallVector<int64_t> trips;
  SmallVector<AffineExpr> inCounters;
  for (scf::ForOp loop : loopsAround(op)) {
    std::optional<APInt> count = loop.getStaticTripCount();
    std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
    std::optional<int64_t> step = getConstantIntValue(loop.getStep());
    if (!count || !first || !step)
      return std::nullopt;
    inCounters.push_back(getAffineDimExpr(indices.size(), context) * *step + *first);
    indices.push_back(loop.getInductionVar());
    trips.push_back(count->getSExtValue());
  }
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (auto [value, weight] : llvm::zip(terms, weights)) {
    AffineExpr term = expressionOf(value, indices, context);
    if (!term)
      return std::nullopt;
    sum = sum + term.replaceDims(inCounters) * weight;
  }
  // Divisions by a loop's step, and those of a reshape, cancel out.
  std::optional<LinearForm> form =
      LinearForm::of(simplifyAffineExpr(sum, trips.size(), 0), trips.size());
  if (!form)
    return std::nullopt;
  StridedWalk walk{.start = form->constant};
  for (auto [count, stride] : llvm::zip(trips, form->coefficients))
    walk.addInnerLoop(count, stride);
  return walk;
}

std::optional<StridedWalk> walkOf(Value index, Operation *op) { return walkOfSum(index, 1, op); }

std::optional<StridedWalk> walkOf(const MemoryAccess &access, Operation *op) {
  return walkOfSum(access.offsets,
                   computeStrides(cast<ShapedType>(access.memory.getType()).getShape()), op);
}

bool isAligned(const StridedWalk &walk, int64_t size) {
  return walk.start % size == 0 && llvm::all_of(walk.loops, [&](const StridedWalk::Loop &loop) {
           return loop.stride % size == 0;
         });
}

} // namespace lockstep::hardware
