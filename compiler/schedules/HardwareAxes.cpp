#include "compiler/Sorting.h"
#include "compiler/hardware/tiles/Nest.h"
#include "compiler/schedules/Axes.h"

using namespace mlir;

namespace lockstep::schedules {

using Numbers = SmallVector<int64_t>;

static Numbers divisorsOf(int64_t extent, int64_t most) {
  return llvm::filter_to_vector(llvm::seq_inclusive<int64_t>(1, std::min(extent, most)),
                                [&](int64_t each) { return extent % each == 0; });
}

/// A few more lanes are the likeliest gain. Fewer may leave others the DSPs that they lack.
static Axis unrollsAround(const hardware::Nest &nest, const Numbers &now) {
  constexpr size_t mostUnrolls = 48, mostListed = 100'000;
  constexpr int64_t reach = 3;
  int64_t lanes = llvm::product_of(now);
  std::vector<Numbers> all{Numbers(nest.grain())};
  for (auto [loop, extent, grain] : llvm::enumerate(nest.extents(), nest.grain())) {
    for (size_t earlier = 0, count = nest.canUnroll(loop) ? all.size() : 0;
         earlier < count && all.size() < mostListed; ++earlier) {
      Numbers factors = divisorsOf(
          extent / grain, std::max<int64_t>(1, reach * lanes / llvm::product_of(all[earlier])));
      for (int64_t factor : llvm::drop_begin(factors)) {
        Numbers wider = all[earlier];
        wider[loop] *= factor;
        all.push_back(std::move(wider));
      }
    }
  }
  llvm::erase_if(all, [&](const Numbers &unroll) {
    return unroll == now || !nest.keepsOrder(unroll) || llvm::product_of(unroll) * reach < lanes;
  });
  auto distance = [&](const Numbers &unroll) {
    constexpr double perLoop = 0.1, perLoss = 2;
    double growth =
        std::log(static_cast<double>(llvm::product_of(unroll)) / static_cast<double>(lanes));
    auto changed = llvm::count_if(llvm::zip(unroll, now),
                                  [](auto pair) { return std::get<0>(pair) != std::get<1>(pair); });
    return (growth < 0 ? -perLoss * growth : growth) + perLoop * static_cast<double>(changed);
  };
  sortStably(all, [&](const Numbers &a, const Numbers &b) { return distance(a) < distance(b); });
  Axis axis;
  for (const Numbers &unroll : ArrayRef(all).take_front(mostUnrolls))
    axis.push_back({{"unroll", listOf(unroll)}});
  return axis;
}

std::vector<Axis> hardwareAxesOf(linalg::GenericOp op) {
  FailureOr<hardware::Schedule> now = hardware::Schedule::of(op);
  if (failed(now))
    return {};
  hardware::Nest nest(op);
  Axis orders;
  Axis tiles{{{"tile", listOf(Numbers(nest.extents().size(), 0))}}};
  for (auto [position, loop] : llvm::enumerate(nest.outputLoops())) {
    int64_t extent = nest.extents()[loop];
    if (extent == 1)
      continue;
    Numbers order(nest.order());
    std::rotate(order.begin(), order.begin() + position, order.begin() + position + 1);
    orders.push_back({{"order", listOf(order)}});
    // So many blocks that an argument may still be read again for each.
    constexpr int64_t mostBlocks = 8;
    Numbers counts = divisorsOf(extent / now->unroll[loop], mostBlocks);
    for (int64_t blocks : llvm::drop_begin(counts)) {
      Numbers tile(nest.extents().size(), 0);
      tile[loop] = extent / blocks;
      tiles.push_back({{"tile", listOf(tile)}});
    }
  }
  return {orders, unrollsAround(nest, now->unroll), tiles};
}

} // namespace lockstep::schedules
