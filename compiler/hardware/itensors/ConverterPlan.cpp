#include "compiler/hardware/itensors/ConverterPlan.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;

namespace lockstep::hardware {

/// The two loops that would be shared next, or nulls.
static std::pair<const Order::Loop *, const Order::Loop *> nextLoops(const ConverterPlan &plan) {
  size_t loop = plan.blocks.loops.size();
  if (plan.from.irregular || plan.to.irregular || loop >= plan.from.loops.size() ||
      loop >= plan.to.loops.size())
    return {};
  return {&plan.from.loops[loop], &plan.to.loops[loop]};
}

static void share(ConverterPlan &plan, int64_t writtenInner, int64_t readInner) {
  unsigned loop = plan.blocks.loops.size();
  plan.from.splitLoop(loop, writtenInner);
  plan.to.splitLoop(loop, readInner);
  plan.blocks.loops.push_back(plan.to.loops[loop]);
}

/// Shares as many iterations of the next loop as both orders allow.
static bool shareNextLoop(ConverterPlan &plan) {
  auto [written, read] = nextLoops(plan);
  if (!written)
    return false;
  unsigned loop = plan.blocks.loops.size();
  int64_t trips = std::gcd(written->trips, read->trips);
  bool coverTheSame =
      llvm::all_of_zip(written->strides, read->strides, [&](int64_t in, int64_t out) {
        return in * written->trips == out * read->trips;
      });
  if (trips == 1 || !coverTheSame)
    return false;
  if (std::optional<unsigned> dimension = read->dimension();
      !read->replays() && (!dimension ||
                           plan.from.reach(*dimension, loop).first + plan.writeShift[*dimension] !=
                               plan.to.reach(*dimension, loop).first ||
                           !plan.from.cutsSlabs(loop) || !plan.to.cutsSlabs(loop)))
    return false;
  // A block is then as thick as the least common multiple of the two steps.
  share(plan, written->trips / trips, read->trips / trips);
  return true;
}

static void sizeBlock(ConverterPlan &plan) {
  unsigned shared = plan.blocks.loops.size();
  for (auto [dimension, size, in, out] :
       llvm::enumerate(plan.blocks.tile, plan.writeShift, plan.readShift)) {
    if (plan.window && plan.window->dimension == dimension) {
      size = plan.window->slabs * plan.window->slab;
      continue;
    }
    auto written = plan.from.reach(dimension, shared);
    auto read = plan.to.reach(dimension, shared);
    int64_t first = std::min(written.first + in, read.first + out);
    in -= first;
    out -= first;
    size = std::max(written.second + in, read.second + out);
  }
}

/// The plan with the next loop shared through a window, if the reader slides along the writer.
static std::optional<ConverterPlan> withWindow(const ConverterPlan &whole) {
  auto [written, read] = nextLoops(whole);
  unsigned loop = whole.blocks.loops.size();
  std::optional<unsigned> moved = read ? read->dimension() : std::nullopt;
  if (!moved || moved != written->dimension() || !whole.from.cutsSlabs(loop))
    return std::nullopt;
  unsigned dimension = *moved;
  int64_t slab = std::lcm(written->strides[dimension], read->strides[dimension]);
  int64_t writtenInner = slab / written->strides[dimension];
  int64_t readInner = slab / read->strides[dimension];
  if (written->trips % writtenInner != 0 || read->trips % readInner != 0 ||
      written->trips == writtenInner || read->trips == readInner)
    return std::nullopt;

  ConverterPlan plan = whole;
  share(plan, writtenInner, readInner);
  auto [begin, end] = plan.to.reach(dimension, loop + 1);
  int64_t first = plan.from.reach(dimension, loop).first;
  int64_t low = first + plan.writeShift[dimension];
  int64_t lead = llvm::divideCeilSigned(std::max<int64_t>(0, low - begin), slab);
  int64_t origin = low - lead * slab;
  // Slabs that no window reaches must still pass through the buffer.
  int64_t slabs = std::max(llvm::divideCeilSigned(end - origin, slab),
                           lead + plan.from.loops[loop].trips - plan.to.loops[loop].trips + 1);
  plan.window = {dimension, slab, slabs, lead};
  plan.writeShift[dimension] = (slabs - 1) * slab - first;
  plan.readShift[dimension] = -origin;
  sizeBlock(plan);
  return plan;
}

ConverterPlan ConverterPlan::of(const Order &from, const Order &to, ArrayRef<int64_t> padLow) {
  ConverterPlan plan{.from = from.merged(), .to = to.merged(), .blocks = Order::single(from.tile)};
  plan.writeShift = plan.readShift = plan.blocks.start;
  llvm::copy(padLow, plan.writeShift.begin());
  while (shareNextLoop(plan)) {
  }
  std::optional<ConverterPlan> sliding = withWindow(plan);
  sizeBlock(plan);
  return sliding && sliding->storedElements() < plan.storedElements() ? *sliding : plan;
}

int64_t ConverterPlan::storedElements() const {
  int64_t half = computeProduct(blocks.tile);
  if (!window)
    return blocks.loops.empty() ? half : 2 * half;
  int64_t rows = blocks.tile[window->dimension];
  return half / rows * ringRows(rows, window->slab, blocks.loops.size() > 1);
}

double ConverterPlan::lag() const {
  int64_t slabs = window ? std::max<int64_t>(1, window->slabs - window->lead) : 1;
  return static_cast<double>(slabs * from.tokens(blocks.loops.size())) /
         static_cast<double>(from.tokens());
}

} // namespace lockstep::hardware
