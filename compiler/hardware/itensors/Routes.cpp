#include "compiler/hardware/itensors/Routes.h"

#include "compiler/hardware/itensors/ConverterPlan.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/weights/Weights.h"
#include "semantics/ir/Tensor.h"

#include <numeric>

using namespace mlir;
using lockstep::dataflow::PortKind;

namespace lockstep::hardware {

View View::of(Value tensor) {
  View view;
  if (auto pad = tensor.getDefiningOp<tensor::PadOp>(); pad && constantPadding(pad)) {
    view.pad = pad;
    tensor = pad.getSource();
  }
  view.type = cast<RankedTensorType>(tensor.getType());
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  view.source = tensor;
  view.sourceType = cast<RankedTensorType>(tensor.getType());
  return view;
}

bool View::isPackable() const {
  return !pad && isExternalWeight(source) &&
         PortChoice::of(Value(source).getParentBlock()->getParentOp()).kindFor(isArgument()) ==
             PortKind::External;
}

MemoryLimits MemoryLimits::of(const Board &board, Operation *op) {
  return {board.memory.wordBits, board.memory.interval, board.onChipBits() / 4, PortChoice::of(op),
          board.memory.channels};
}

int64_t MemoryLimits::intervalOf(bool isIo) const {
  return ports.kindFor(isIo) == PortKind::External ? interval : 1;
}

SmallVector<int64_t> MemoryLimits::runsOf(ShapedType type, bool isIo) const {
  if (ports.kindFor(isIo) != PortKind::OnChip)
    return memoryRuns(type, wordBits);
  int64_t longest = std::min(maxBanks, maxTokenBits / elementBits(type.getElementType()));
  return llvm::filter_to_vector(
      llvm::seq_inclusive<int64_t>(1, std::max<int64_t>(1, longest)),
      [&](int64_t length) { return runTile(type.getShape(), length).has_value(); });
}

/// Whether the tiles are among those that cut the tensor into equal parts.
static bool staysOnGrid(const Order &order, ShapedType type) {
  auto isOnGrid = [&](ArrayRef<int64_t> offset) {
    return llvm::all_of_zip(offset, order.tile,
                            [](int64_t place, int64_t size) { return place % size == 0; });
  };
  return !order.irregular && isOnGrid(type.getShape()) && isOnGrid(order.start) &&
         llvm::all_of(order.loops, [&](const Order::Loop &loop) { return isOnGrid(loop.strides); });
}

bool MemoryLimits::suits(const Order &order, ShapedType type, bool isIo) const {
  PortKind kind = ports.kindFor(isIo);
  if (kind == PortKind::OnChip)
    return staysOnGrid(order, type);
  return suitsMemory(order, type, wordBits) &&
         (kind == PortKind::External ||
          order.merged() == Order::covering(type.getShape(), order.tile).merged());
}

int64_t readsOf(const Order &order, ShapedType type) {
  return llvm::divideCeilSigned(order.tokens() * computeProduct(order.tile), type.getNumElements());
}

bool suitsMemory(const Order &order, ShapedType type, int64_t wordBits) {
  int64_t length = computeProduct(order.tile);
  if (order.irregular || !isRun(order.tile, type.getShape()) ||
      !llvm::is_contained(memoryRuns(type, wordBits), length))
    return false;
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  auto isAligned = [&](ArrayRef<int64_t> offset) {
    return linearize(offset, strides) % length == 0;
  };
  return isAligned(order.start) && llvm::all_of(order.loops, [&](const Order::Loop &loop) {
           return isAligned(loop.strides);
         });
}

/// Single elements if the tensor has no such run.
static SmallVector<int64_t> runOrElement(ShapedType type, int64_t length) {
  return runTile(type.getShape(), length).value_or(SmallVector<int64_t>(type.getRank(), 1));
}

Order memoryOrder(ShapedType type, int64_t length, const Order &other, int64_t reads, bool crops) {
  Order order = Order::single(runOrElement(type, length));
  Extents box(type.getShape());
  for (auto [dimension, extent, size] : llvm::enumerate(box, order.tile))
    if (auto [begin, end] = other.reach(dimension);
        crops && 2 * (end - begin) <= extent && begin % size == 0 && end % size == 0) {
      order.start[dimension] = begin;
      extent = end - begin;
    }
  SetVector<unsigned> rest;
  Order guide = other.merged();
  for (auto [position, loop] : llvm::enumerate(guide.loops)) {
    if (!guide.irregular && loop.replays() && loop.trips <= reads) {
      order.addLoop(loop.trips, 0, 0);
      reads /= loop.trips;
      continue;
    }
    std::optional<unsigned> dimension = loop.dimension();
    if (!dimension)
      break;
    int64_t step = loop.strides[*dimension];
    if (!guide.cutsSlabs(position) || step * loop.trips != box[*dimension]) {
      rest.insert(*dimension); // A window may still slide along it.
      break;
    }
    int64_t thickness = std::lcm(step, order.tile[*dimension]);
    order.addLoop(box[*dimension] / thickness, *dimension, thickness);
    box[*dimension] = thickness;
    if (thickness != step)
      break;
  }
  rest.insert_range(llvm::seq<unsigned>(box.size()));
  for (unsigned dimension : rest)
    order.addLoop(box[dimension] / order.tile[dimension], dimension, order.tile[dimension]);
  return order.merged();
}

static Order rowMajor(ShapedType type, int64_t length) {
  return Order::covering(type.getShape(), runOrElement(type, length)).merged();
}

static const Order &lastOrder(const Route &route) {
  return route.steps.empty() ? route.first : route.steps.back().second;
}

static void convert(Route &route, const View &view, const Order &to, tensor::PadOp pad = {}) {
  const Order &from = lastOrder(route);
  if (!pad && from.merged() == to.merged())
    return;
  ConverterPlan plan = ConverterPlan::of(from, to, pad ? pad.getStaticLow() : ArrayRef<int64_t>());
  route.storedBits += plan.storedElements() * elementBits(view.type.getElementType());
  route.banks += countBanks(from.tile, to.tile);
  route.lag += plan.lag();
  route.mostTokens = std::max(route.mostTokens, from.tokens());
  route.steps.emplace_back(pad ? Route::Step::Pad : Route::Step::Convert, to);
}

static bool reshape(Route &route, const View &view) {
  if (view.sourceType == view.type)
    return true;
  auto reshaped = lastOrder(route).reshaped(view.sourceType.getShape(), view.type.getShape());
  if (reshaped)
    route.steps.emplace_back(Route::Step::Reshape, std::move(*reshaped));
  return reshaped.has_value();
}

/// The wanted tiles as tiles of the view's source, if no pad is in the way.
static std::optional<Order> onSource(const View &view, const Order &wanted) {
  if (view.pad)
    return std::nullopt;
  return wanted.reshaped(view.type.getShape(), view.sourceType.getShape());
}

/// Row-major runs that both sides of a reshape have, as long as `enough` if they can be.
static Order commonRuns(const View &view, int64_t enough) {
  int64_t longest = std::min(maxBanks, maxTokenBits / elementBits(view.type.getElementType()));
  int64_t run = 1;
  for (int64_t length = 2; length <= longest && run < enough; ++length)
    if (runTile(view.sourceType.getShape(), length) && runTile(view.type.getShape(), length))
      run = length;
  return Order::covering(view.sourceType.getShape(), runOrElement(view.sourceType, run));
}

Route Route::fromStream(const View &view, const Order &made, const Order &wanted) {
  Route route{.first = made};
  if (!reshape(route, view)) {
    if (std::optional<Order> early = onSource(view, wanted)) {
      convert(route, view, *early);
      route.steps.emplace_back(Step::Reshape, wanted);
      return route;
    }
    convert(route, view,
            commonRuns(view, std::min(computeProduct(made.tile), computeProduct(wanted.tile))));
    reshape(route, view);
  }
  convert(route, view, wanted, view.pad);
  return route;
}

/// Without the loops that would repeat the tiles more than `reads` times.
static Order withFewerReplays(Order order, int64_t reads) {
  llvm::erase_if(order.loops, [&](const Order::Loop &loop) {
    return loop.replays() && (reads /= loop.trips) == 0;
  });
  return order;
}

/// Of the box that the order reaches. The rest of the tensor may have readers of its own.
static int64_t readsOfPart(const Order &order, ShapedType type) {
  Extents box(type.getShape());
  for (auto [dimension, extent] : llvm::enumerate(box)) {
    auto [begin, end] = order.reach(dimension);
    extent = std::clamp<int64_t>(end - begin, 1, extent);
  }
  return readsOf(order, type.clone(box));
}

Route Route::fromMemory(const View &view, const Order &wanted, int64_t cycles,
                        const MemoryLimits &memory) {
  std::optional<Order> guide = onSource(view, wanted);
  bool isFree = !guide && view.sourceType != view.type;
  if (!guide)
    guide = isFree ? Order::covering(view.sourceType.getShape(), runOrElement(view.sourceType, 1))
                   : wanted;
  bool isIo = view.isArgument();
  PortKind kind = memory.ports.kindFor(isIo);
  bool isDirect = !view.pad && !isFree && memory.suits(*guide, view.sourceType, isIo);
  // On chip, reading a tile again costs nothing.
  if (isDirect && kind == PortKind::OnChip) {
    Route route = fromStream(view, *guide, wanted);
    route.movingCycles = guide->tokens();
    return route;
  }
  bool isPacked = view.isPackable() && !isFree && !guide->irregular;
  // Several weights stream at once, so each can count on a part of the channels.
  int64_t packedBits = memory.wordBits * std::max<int64_t>(1, memory.channels / 4);
  SmallVector<int64_t> lengths = memory.runsOf(view.sourceType, isIo);
  Route best;
  double bestCost = HUGE_VAL;
  auto consider = [&](const Order &order) {
    Route route = fromStream(view, order, wanted);
    // Buffers that are small beside this are not worth slowing a task for.
    constexpr double smallBits = 16 * 1024 * 8;
    int64_t bits = computeProduct(order.tile) * elementBits(view.type.getElementType());
    route.movingCycles = order.tokens() * memory.intervalOf(isIo) *
                         (isPacked ? llvm::divideCeilSigned(bits, packedBits) : 1);
    auto moving = static_cast<double>(route.movingCycles);
    double time = std::max(moving, static_cast<double>(cycles)) + route.lag * moving;
    double traffic = 1 + 0.01 * static_cast<double>(readsOf(order, view.sourceType));
    // No bus bounds the runs of on-chip memory, so their banks have to have a price.
    int64_t wiring = kind == PortKind::OnChip ? route.banks * laneBits : 0;
    double cost = time * (smallBits + static_cast<double>(route.storedBits + wiring)) * traffic *
                  (route.banks > maxBanks ? 100 : 1);
    if (cost < bestCost)
      std::tie(best, bestCost) = std::pair(std::move(route), cost);
  };
  if (kind == PortKind::Stream) {
    for (int64_t length : lengths)
      consider(rowMajor(view.sourceType, length));
    return best;
  }
  for (int64_t reads : {int64_t{1}, MemoryLimits::maxReads, INT64_MAX}) {
    if (reads == INT64_MAX && best.storedBits <= memory.largestBufferBits)
      break;
    if (isPacked) {
      consider(withFewerReplays(guide->merged(), reads));
      continue;
    }
    if (isDirect && readsOf(*guide, view.sourceType) <= reads &&
        (reads == INT64_MAX || readsOfPart(*guide, view.sourceType) <= MemoryLimits::maxReads))
      consider(*guide);
    if (reads == 1 || llvm::any_of(guide->loops, std::mem_fn(&Order::Loop::replays)))
      for (int64_t length : lengths)
        consider(memoryOrder(view.sourceType, length, *guide, reads, !view.pad));
  }
  return best;
}

Route Route::toMemory(const View &view, const Order &made, const MemoryLimits &memory,
                      bool isResult) {
  Route route{.first = made};
  if (!reshape(route, view)) {
    convert(route, view, commonRuns(view, computeProduct(made.tile)));
    reshape(route, view);
  }
  Order last = lastOrder(route);
  if (memory.suits(last, view.type, isResult))
    return route;
  // The shortest run that keeps up with the task holds the least.
  int64_t run = 1;
  for (int64_t length : memory.runsOf(view.type, isResult))
    if (run < computeProduct(last.tile) * memory.intervalOf(isResult) &&
        countBanks(runOrElement(view.type, length), last.tile) <= maxBanks)
      run = length;
  bool isStream = memory.ports.kindFor(isResult) == PortKind::Stream;
  convert(route, view, isStream ? rowMajor(view.type, run) : memoryOrder(view.type, run, last));
  return route;
}

} // namespace lockstep::hardware
