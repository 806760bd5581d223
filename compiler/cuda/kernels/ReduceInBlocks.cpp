#include "compiler/cuda/Passes.h"
#include "compiler/cuda/kernels/Kernel.h"
#include "compiler/cuda/schedules/Scheduled.h"
#include "compiler/intrinsics/formulas/Formula.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;

namespace lockstep::cuda {

#define GEN_PASS_DEF_REDUCEINBLOCKS
#include "compiler/cuda/Passes.h.inc"

/// The value of the lane whose number differs in `bit`. A shuffle moves 32 bits.
static Value exchange(ImplicitLocOpBuilder &builder, Value value, int32_t bit) {
  Type type = value.getType();
  Type word = builder.getI32Type();
  if (type.isF32() || type == word)
    return gpu::ShuffleOp::create(builder, value, bit, warpSize, gpu::ShuffleMode::XOR)
        .getShuffleResult();
  Type bits = builder.getIntegerType(elementBits(type));
  auto exchangeAs = [&]<typename There, typename Back>(Type other) -> Value {
    return Back::create(builder, type,
                        exchange(builder, There::create(builder, other, value), bit));
  };
  if (type.isIndex())
    return exchangeAs.operator()<arith::IndexCastOp, arith::IndexCastOp>(bits);
  if (type != bits)
    return exchangeAs.operator()<arith::BitcastOp, arith::BitcastOp>(bits);
  if (elementBits(type) < 32)
    return exchangeAs.operator()<arith::ExtUIOp, arith::TruncIOp>(word);
  Value shift = arith::ConstantIntOp::create(builder, type, 32);
  Value low = exchangeAs.operator()<arith::TruncIOp, arith::ExtUIOp>(word);
  value = arith::ShRUIOp::create(builder, value, shift);
  Value high = exchangeAs.operator()<arith::TruncIOp, arith::ExtUIOp>(word);
  return arith::OrIOp::create(builder, low, arith::ShLIOp::create(builder, high, shift));
}

namespace {

class Reducer {
public:
  explicit Reducer(const Plan &plan)
      : group(plan.group), width(plan.schedule.lanes), size(plan.schedule.group),
        threads(plan.threads()), kernel(group, plan.blocks(), threads) {
    for (auto [output, start] : llvm::enumerate(group.starts)) {
      Operation *combiner = combinerOf(group.root, output);
      intrinsics::Term &step = steps.emplace_back();
      step.type = start.element;
      step.name = isa<math::FmaOp>(combiner) ? arith::AddFOp::getOperationName()
                                             : combiner->getName().getStringRef();
    }
  }

  void build() {
    AffineExpr result = kernel.block * (threads / size) + kernel.thread.floorDiv(size);
    AffineExpr member = kernel.thread % size;
    Indices exists{-result + (group.countOf(group.parallel) - 1)};
    Lanes own{group.origin()};
    group.setLoops(own.loops, group.parallel, result);

    Values sums = kernel.where(exists, neutrals(1), [&] { return sumOwnTerms(own, member); });
    sums = sumLanes(sums, std::min(size, warpSize));
    if (size > warpSize)
      sums = sumWarps(sums);
    exists.push_back(-member);
    kernel.where(exists, [&] { kernel.finish(combine(kernel.readStarts(own), sums), own); });
    kernel.complete("reduction");
  }

private:
  Values neutrals(int64_t lanes) {
    return llvm::map_to_vector(steps, [&](const intrinsics::Term &step) {
      return kernel.splat(intrinsics::neutralOf(step), lanes);
    });
  }

  Values combine(ArrayRef<Value> first, ArrayRef<Value> second) {
    Values results;
    for (auto [step, a, b] : llvm::zip(steps, first, second))
      results.push_back(kernel.builder
                            .create(OperationState(kernel.builder.getLoc(), step.name,
                                                   ValueRange{a, b}, a.getType()))
                            ->getResult(0));
    return results;
  }

  Values sumOwnTerms(Lanes lanes, AffineExpr member) {
    int64_t runs = group.countOf(group.reduced) / width;
    lanes.count = width;
    Values sums =
        kernel.loop((-member + runs).ceilDiv(size), neutrals(width), /*unrolls=*/false,
                    [&](AffineExpr round, ValueRange current) {
                      AffineExpr run = kernel.name(round * size + member, runs);
                      group.setLoops(lanes.loops, group.reduced, run * width + kernel.lane);
                      Values arguments = kernel.read(group.inputs, lanes);
                      llvm::append_range(arguments, current);
                      return kernel.compute(group.root, lanes, arguments);
                    });
    auto laneOfEach = [&](int64_t lane) {
      return llvm::map_to_vector(sums, [&](Value sum) { return kernel.pick(sum, lane); });
    };
    Values total = laneOfEach(0);
    for (int64_t lane = 1; lane < width; ++lane)
      total = combine(total, laneOfEach(lane));
    return total;
  }

  /// Each of `count` neighbouring lanes ends with the sum of all.
  Values sumLanes(Values sums, int64_t count) {
    for (auto bit = static_cast<int32_t>(count / 2); bit > 0; bit /= 2)
      sums = combine(sums, llvm::map_to_vector(sums, [&](Value sum) {
                       return exchange(kernel.builder, sum, bit);
                     }));
    return sums;
  }

  Values sumWarps(const Values &sums) {
    int64_t warps = size / warpSize;
    Values shared = llvm::map_to_vector(
        sums, [&](Value sum) { return kernel.addSharedMemory(sum.getType(), threads / warpSize); });
    kernel.where(-(kernel.thread % warpSize), [&] {
      for (auto [sum, memory] : llvm::zip(sums, shared))
        kernel.store(sum, memory, kernel.thread.floorDiv(warpSize));
    });
    gpu::BarrierOp::create(kernel.builder);
    AffineExpr slot = kernel.thread.floorDiv(size) * warps + kernel.thread % warps;
    return sumLanes(
        llvm::map_to_vector(shared, [&](Value memory) { return kernel.load(memory, slot, 1); }),
        warps);
  }

  const Group &group;
  int64_t width, size, threads;
  Kernel kernel;
  SmallVector<intrinsics::Term, 1> steps; ///< By output: how two partial results become one.
};

struct ReduceInBlocks : impl::ReduceInBlocksBase<ReduceInBlocks> {
  void runOnOperation() override {
    TensorCores cores;
    if (failed(buildKernels(getOperation(), Schedule::Reduction, cores,
                            [](const Plan &plan) { Reducer(plan).build(); })))
      signalPassFailure();
  }
};

} // namespace

} // namespace lockstep::cuda
