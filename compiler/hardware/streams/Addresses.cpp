#include "compiler/hardware/streams/Addresses.h"

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/itensors/Tasks.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

static std::optional<LinearForm> formOfSum(ValueRange terms, ArrayRef<int64_t> weights,
                                           Operation *op) {
  MLIRContext *context = op->getContext();
  Values indices;
  SmallVector<AffineExpr> inCounters;
  for (scf::ForOp loop : loopsAround(op)) {
    std::optional<APInt> count = loop.getStaticTripCount();
    std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
    std::optional<int64_t> step = getConstantIntValue(loop.getStep());
    if (!count || !first || !step)
      return std::nullopt;
    inCounters.push_back(getAffineDimExpr(indices.size(), context) * *step + *first);
    indices.push_back(loop.getInductionVar());
  }
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (auto [value, weight] : llvm::zip(terms, weights)) {
    AffineExpr term = expressionOf(value, indices, context);
    if (!term)
      return std::nullopt;
    sum = sum + term.replaceDims(inCounters) * weight;
  }
  // Divisions by a loop's step, and those of a reshape, cancel out.
  return LinearForm::of(simplifyAffineExpr(sum, indices.size(), 0), indices.size());
}

SmallVector<int64_t> tripsAround(Operation *op) {
  return llvm::map_to_vector(loopsAround(op), [](scf::ForOp loop) {
    return loop.getStaticTripCount().value_or(APInt(64, 1)).getSExtValue();
  });
}

static std::optional<StridedWalk> walkOf(const std::optional<LinearForm> &form, Operation *op) {
  if (!form)
    return std::nullopt;
  StridedWalk walk{.start = form->constant};
  for (auto [count, stride] : llvm::zip(tripsAround(op), form->coefficients))
    walk.addInnerLoop(count, stride);
  return walk;
}

std::optional<StridedWalk> walkOf(Value index, Operation *op) {
  return walkOf(formOfSum(index, 1, op), op);
}

std::optional<LinearForm> startOf(const MemoryAccess &access, Operation *op) {
  return formOfSum(access.offsets,
                   computeStrides(cast<ShapedType>(access.memory.getType()).getShape()), op);
}

std::optional<StridedWalk> walkOf(const MemoryAccess &access, Operation *op) {
  return walkOf(startOf(access, op), op);
}

bool isAligned(const StridedWalk &walk, int64_t size) {
  return walk.start % size == 0 && llvm::all_of(walk.loops, [&](const StridedWalk::Loop &loop) {
           return loop.stride % size == 0;
         });
}

} // namespace lockstep::hardware
