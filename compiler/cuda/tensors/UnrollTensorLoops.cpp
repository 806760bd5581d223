#include "compiler/Rewriting.h"
#include "compiler/cuda/Passes.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_UNROLLTENSORLOOPS
#include "compiler/cuda/Passes.h.inc"

static bool tryUnrolling(scf::ForOp loop, int64_t &room) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> step = getConstantIntValue(loop.getStep());
  auto ops = std::ssize(collect<linalg::LinalgOp>(loop));
  if (!trips || !first || !step || ops == 0 || trips->ugt(room / ops) ||
      llvm::none_of(loop.getResultTypes(), llvm::IsaPred<TensorType>))
    return false;
  room -= static_cast<int64_t>(trips->getZExtValue()) * ops;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  SmallVector<Value> carried = loop.getInitArgs();
  for (uint64_t trip : llvm::seq(trips->getZExtValue())) {
    IRMapping values;
    Value counter = loop.getInductionVar();
    values.map(counter,
               arith::ConstantOp::create(
                   builder, builder.getIntegerAttr(counter.getType(),
                                                   static_cast<int64_t>(*first + trip * *step))));
    values.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator())
      builder.clone(op, values);
    carried = llvm::map_to_vector(loop.getYieldedValues(),
                                  [&](Value next) { return values.lookupOrDefault(next); });
  }
  loop.replaceAllUsesWith(carried);
  loop.erase();
  return true;
}

namespace {

struct UnrollTensorLoops : impl::UnrollTensorLoopsBase<UnrollTensorLoops> {
  void runOnOperation() override {
    int64_t room = 1024;
    for (auto function : getOperation().getOps<func::FuncOp>())
      // Unrolling brings inner loops out.
      while (llvm::any_of(llvm::to_vector(function.getOps<scf::ForOp>()),
                          [&](scf::ForOp loop) { return tryUnrolling(loop, room); })) {
      }
  }
};

} // namespace

} // namespace lockstep::cuda
