#include "compiler/hardware/tiles/ChooseSchedules.h"

#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Choices.h"
#include "semantics/ir/dataflow/Channels.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;
using lockstep::dataflow::tokenBits;

namespace lockstep::hardware {

/// A cost of 1 is this much storage, or a delay as long as the slowest task.
static constexpr double unitBits = 64 * 1024 * 8;
/// A sum keeps its order unless another saves this much, or, where speed comes first, so many
/// cycles.
static constexpr double sumTreeCost = 0.25;
static constexpr int64_t sumTreeCycles = 256;
static constexpr size_t mostSchedules = 64;

bool isStreamed(Value operand) {
  return isa<ShapedType>(operand.getType()) && !isEmptyTensor(operand) &&
         !isOnChipConstant(operand);
}

int64_t wiredLanes(Value operand, ArrayRef<int64_t> tile) {
  // A packed weight moves in whole words, and is never banked.
  constexpr int64_t lanesAsOne = 16;
  return llvm::divideCeilSigned(
      computeProduct(tile), isStreamed(operand) && View::of(operand).isPackable() ? lanesAsOne : 1);
}

static double ratio(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// The output's own order, and each that moves one loop to the front and one to the back.
static std::vector<SmallVector<int64_t>> listOrders(const Nest &nest) {
  SmallVector<int64_t> natural(nest.order());
  std::vector<SmallVector<int64_t>> orders{natural};
  auto free = llvm::filter_to_vector(nest.outputLoops(),
                                     [&](unsigned loop) { return nest.extents()[loop] > 1; });
  for (unsigned outermost : free)
    for (unsigned innermost : llvm::reverse(free)) {
      SmallVector<int64_t> order = natural;
      auto *front = llvm::find(order, outermost);
      std::rotate(order.begin(), front, front + 1);
      auto *back = llvm::find(order, innermost);
      std::rotate(back, back + 1, order.begin() + nest.outputLoops().size());
      if (!llvm::is_contained(orders, order))
        orders.push_back(order);
    }
  return orders;
}

/// No block, or one loop in blocks: as many as memory may be read, or of a size in `sizes`.
static std::vector<SmallVector<int64_t>> listTiles(const Nest &nest, ArrayRef<int64_t> sizes) {
  constexpr size_t mostPerLoop = 3;
  std::vector<SmallVector<int64_t>> tiles{SmallVector<int64_t>(nest.extents().size(), 0)};
  for (unsigned loop : nest.outputLoops()) {
    int64_t extent = nest.extents()[loop];
    int64_t blocks = MemoryLimits::maxReads;
    while (extent % blocks != 0)
      --blocks;
    SetVector<int64_t> all;
    all.insert(extent / blocks);
    all.insert_range(sizes);
    all.remove_if([&](int64_t size) { return size == 1 || size == extent || extent % size != 0; });
    for (int64_t size : all.getArrayRef().take_front(mostPerLoop)) {
      tiles.push_back(tiles.front());
      tiles.back()[loop] = size;
    }
  }
  return tiles;
}

namespace {

struct Node {
  linalg::GenericOp generic;
  Nest nest;
  int64_t cycles = 1;
  int64_t pace = 1;         ///< The cycles of the slowest task that it waits for, or its own.
  llvm::BitVector upstream; ///< With itself.
  std::vector<Schedule> schedules;
  std::vector<double> costs;
};

/// A stream from one node to another.
struct Link {
  size_t from = 0;
  size_t to = 0;
  OpOperand *use = nullptr;
  View view;
  std::vector<Order> made, wanted; ///< By schedule.
  int64_t bypassBits = 0;          ///< Of the tensors that wait in FIFOs while this one does.
  SmallVector<size_t> twins;       ///< The links that can share a converter with it, itself too.
};

class Chooser {
public:
  Chooser(ArrayRef<Candidates> tasks, const MemoryLimits &memory, Priority priority)
      : memory(memory), priority(priority) {
    for (const Candidates &task : tasks)
      addNode(task, tasks.size());
    SetVector<int64_t> sizes;
    for (const Link &link : links) {
      // A reshape cuts a dimension into blocks, which the tasks around it may want to follow.
      for (auto [one, other] : {std::pair(link.view.type, link.view.sourceType),
                                std::pair(link.view.sourceType, link.view.type)})
        if (one.getRank() > other.getRank() &&
            one.getShape().take_back() != other.getShape().take_back())
          sizes.insert(one.getShape().back());
    }
    for (auto [node, task] : llvm::zip(nodes, tasks))
      listSchedules(node, task, sizes.getArrayRef());
    for (Link &link : links)
      describe(link);
  }

  Plan run() {
    ChoiceGraph graph;
    for (const Node &node : nodes)
      graph.costs.push_back(node.costs);
    for (const Link &link : links)
      graph.edges.push_back({link.from, link.to, priceAll(link)});
    std::vector<size_t> chosen = graph.solve();
    alignTwins(graph, chosen);
    // The twins' neighbours were chosen to suit other orders.
    if (pinTwins(graph, chosen))
      chosen = graph.solve();
    Plan plan;
    for (auto [node, number] : llvm::zip(nodes, chosen)) {
      plan.schedules.push_back(node.schedules[number]);
      plan.path.tasks.push_back(timeAlone(node, node.schedules[number]));
    }
    for (const Link &link : links)
      plan.path.tasks[link.to].waits.push_back(
          {link.from,
           Route::fromStream(link.view, link.made[chosen[link.from]], link.wanted[chosen[link.to]])
               .lag});
    return plan;
  }

private:
  CriticalPath::Task timeAlone(Node &node, const Schedule &schedule) const {
    int64_t results = node.nest.orderOf(*node.generic.getDpsInitOperand(0), schedule).tokens();
    CriticalPath::Task task{.lead = ratio(computeProduct(schedule.interleave), results)};
    for (OpOperand &use : node.generic->getOpOperands())
      if (isStreamed(use.get()))
        if (View view = View::of(use.get());
            !numbers.contains(view.source.getDefiningOp()) && !view.isPackable())
          task.memoryCycles =
              std::max(task.memoryCycles, Route::fromMemory(view, node.nest.orderOf(use, schedule),
                                                            node.cycles, memory)
                                              .movingCycles);
    return task;
  }

  void addNode(const Candidates &task, size_t count) {
    size_t number = nodes.size();
    Node node{task.generic, Nest(task.generic), task.cycles, task.cycles, llvm::BitVector(count)};
    node.upstream.set(number);
    for (OpOperand &use : node.generic->getOpOperands()) {
      if (!isStreamed(use.get()))
        continue;
      View view = View::of(use.get());
      if (auto from = numbers.find(view.source.getDefiningOp()); from != numbers.end()) {
        links.push_back({from->second, number, &use, view});
        node.upstream |= nodes[from->second].upstream;
        node.pace = std::max(node.pace, nodes[from->second].pace);
      }
    }
    period = std::max(period, node.cycles);
    numbers[node.generic] = number;
    nodes.push_back(std::move(node));
  }

  double priceOfBits(int64_t bits) const {
    return static_cast<double>(bits) /
           (priority == Priority::Latency
                ? std::max(unitBits, 4 * static_cast<double>(memory.largestBufferBits))
                : unitBits);
  }

  double price(const Route &route, int64_t pace, int64_t tokenCycles, size_t sharers = 1) const {
    int64_t wiring = route.banks * laneBits * (route.banks > maxBanks ? 100 : 1);
    double lag = std::max(route.lag, 1 / static_cast<double>(route.first.tokens()));
    return (priceOfBits(route.storedBits) + static_cast<double>(wiring) / unitBits) /
               static_cast<double>(sharers) +
           lag * ratio(pace, period) + ratio(std::max<int64_t>(0, tokenCycles - period), period);
  }

  /// What a schedule costs whatever the other tasks do: its lanes, and its routes to memory.
  double priceAlone(Node &node, const Schedule &schedule) {
    double cost = 0;
    if (node.nest.needsSumTree(schedule.unroll))
      cost = priority != Priority::OrderOfSums ? std::min(sumTreeCost, ratio(sumTreeCycles, period))
                                               : sumTreeCost;
    int64_t waitingTiles = computeProduct(schedule.interleave) - 1;
    for (OpOperand &use : node.generic->getOpOperands()) {
      if (!isStreamed(use.get()) && !node.generic.isDpsInit(&use))
        continue;
      Order order = node.nest.orderOf(use, schedule);
      cost += static_cast<double>(wiredLanes(use.get(), order.tile) * laneBits) / unitBits;
      if (node.generic.isDpsInit(&use))
        cost += static_cast<double>(waitingTiles * computeProduct(order.tile) *
                                    tokenBits(getElementTypeOrSelf(use.get()))) /
                unitBits;
      if (isStreamed(use.get()))
        if (View view = View::of(use.get()); !numbers.contains(view.source.getDefiningOp())) {
          Route route = Route::fromMemory(view, order, node.cycles, memory);
          // Tasks that wait for each other leave time to fetch their weights ahead.
          bool isEarly = priority == Priority::Latency && view.isPackable();
          cost += price(route, isEarly ? 0 : route.movingCycles, route.movingCycles);
        }
    }
    for (Value result : node.generic->getBlock()->getTerminator()->getOperands())
      if (View view = View::of(result); view.source.getDefiningOp() == node.generic) {
        Route route = Route::toMemory(view, madeOrder(node, view, schedule), memory, true);
        const Order &last = route.steps.empty() ? route.first : route.steps.back().second;
        cost += price(route, node.pace, last.tokens() * memory.intervalOf(true));
      }
    return cost;
  }

  static Order madeOrder(Node &node, const View &view, const Schedule &schedule) {
    unsigned result = cast<OpResult>(view.source).getResultNumber();
    return node.nest.orderOf(*node.generic.getDpsInitOperand(result), schedule);
  }

  /// Keeps the cheapest few unrollings of every order and tile, since any may suit a neighbour.
  void listSchedules(Node &node, const Candidates &task, ArrayRef<int64_t> sizes) {
    Schedule given = *Schedule::of(node.generic);
    auto orders =
        node.generic->hasAttr(orderAttribute) ? std::vector{given.order} : listOrders(node.nest);
    auto tiles = node.generic->hasAttr(tileAttribute) ? std::vector{given.tile}
                                                      : listTiles(node.nest, sizes);
    struct Ranked {
      size_t rank;
      double cost;
      Schedule schedule;
    };
    std::vector<Ranked> all;
    std::vector<std::vector<Order>> seen(task.factors.size());
    for (const auto &tile : tiles)
      for (const auto &order : orders) {
        size_t first = all.size();
        for (auto [factors, known] : llvm::zip(task.factors, seen)) {
          Schedule schedule{factors.unroll, tile, order, factors.interleave};
          if (!llvm::all_of_zip(tile, computeElementwiseMul(factors.unroll, factors.interleave),
                                [](int64_t size, int64_t step) { return size % step == 0; }))
            continue;
          Order made = node.nest.orderOf(*node.generic.getDpsInitOperand(0), schedule).merged();
          if (llvm::is_contained(known, made))
            continue;
          known.push_back(made);
          // Among equals, the simpler schedule, which comes first, wins.
          double cost = priceAlone(node, schedule) + 1e-8 * static_cast<double>(all.size());
          all.push_back({0, cost, std::move(schedule)});
        }
        auto added = MutableArrayRef(all).drop_front(first);
        llvm::sort(added, [](const Ranked &a, const Ranked &b) { return a.cost < b.cost; });
        for (auto [rank, each] : llvm::enumerate(added))
          each.rank = first == 0 ? rank / 4 : rank;
      }
    llvm::sort(all, [](const Ranked &a, const Ranked &b) {
      return std::tie(a.rank, a.cost) < std::tie(b.rank, b.cost);
    });
    for (const Ranked &each : ArrayRef(all).take_front(mostSchedules)) {
      node.schedules.push_back(each.schedule);
      node.costs.push_back(each.cost);
    }
  }

  bool isOnlyLinkInto(const Link &link) const {
    return llvm::count_if(links, [&](const Link &other) { return other.to == link.to; }) == 1;
  }

  /// Readers share a converter if neither takes a token twice, or if they run in step.
  bool canShare(const Link &link, const Link &other) {
    auto readsOnce = [&](const Link &each) {
      return nodes[each.to].nest.maps()[each.use->getOperandNumber()].isPermutation();
    };
    return other.use->get() == link.use->get() &&
           ((readsOnce(link) && readsOnce(other)) ||
            (isOnlyLinkInto(link) && isOnlyLinkInto(other) &&
             nodes[other.to].nest.extents() == nodes[link.to].nest.extents() &&
             nodes[link.to].generic.getNumReductionLoops() > 0));
  }

  void describe(Link &link) {
    for (const Schedule &schedule : nodes[link.from].schedules)
      link.made.push_back(madeOrder(nodes[link.from], link.view, schedule).merged());
    for (const Schedule &schedule : nodes[link.to].schedules)
      link.wanted.push_back(nodes[link.to].nest.orderOf(*link.use, schedule).merged());
    for (auto [number, other] : llvm::enumerate(links)) {
      if (nodes[link.from].upstream[other.from] && nodes[other.to].upstream[link.to] &&
          (other.from != link.from || other.to != link.to))
        link.bypassBits += tokenBits(other.view.type);
      if (&other == &link || canShare(link, other))
        link.twins.push_back(number);
    }
  }

  std::vector<double> priceAll(const Link &link) const {
    size_t columns = link.wanted.size();
    auto firstEqual = [](ArrayRef<Order> orders) {
      return llvm::map_to_vector(orders, [&](const Order &order) -> size_t {
        return llvm::find(orders, order) - orders.begin();
      });
    };
    SmallVector<size_t> rows = firstEqual(link.made);
    SmallVector<size_t> firsts = firstEqual(link.wanted);
    std::vector<double> costs;
    for (size_t row : rows)
      for (size_t column : firsts) {
        if (size_t known = row * columns + column; known < costs.size()) {
          costs.push_back(costs[known]);
          continue;
        }
        Route route = Route::fromStream(link.view, link.made[row], link.wanted[column]);
        costs.push_back(price(route, nodes[link.from].pace, route.mostTokens, link.twins.size()) +
                        route.lag * priceOfBits(link.bypassBits));
      }
    return costs;
  }

  /// The graph assumes that twins share their converter, which they do only if they want the same
  /// order. This gives them the one for which the rest costs least.
  void alignTwins(const ChoiceGraph &graph, std::vector<size_t> &chosen) const {
    for (auto [number, link] : llvm::enumerate(links)) {
      if (link.twins.size() < 2 || link.twins.front() != number)
        continue;
      std::vector<size_t> best = chosen;
      double least = total(graph, chosen);
      for (const Order &order : link.wanted) {
        std::vector<size_t> trial = chosen;
        for (size_t twin : link.twins)
          adopt(graph, links[twin], order, trial);
        if (double cost = total(graph, trial); cost < least)
          std::tie(best, least) = std::pair(trial, cost);
      }
      chosen = best;
    }
  }

  /// Rules out every order for a twin but the one that it has. False if there are no twins.
  bool pinTwins(ChoiceGraph &graph, ArrayRef<size_t> chosen) const {
    constexpr double prohibitive = 1e6;
    auto twins =
        llvm::make_filter_range(links, [](const Link &link) { return link.twins.size() > 1; });
    for (const Link &link : twins)
      for (auto [cost, wanted] : llvm::zip(graph.costs[link.to], link.wanted))
        cost += wanted == link.wanted[chosen[link.to]] ? 0 : prohibitive;
    return !twins.empty();
  }

  void adopt(const ChoiceGraph &graph, const Link &link, const Order &order,
             std::vector<size_t> &chosen) const {
    size_t best = chosen[link.to];
    double least = HUGE_VAL;
    for (auto [number, wanted] : llvm::enumerate(link.wanted)) {
      chosen[link.to] = number;
      if (double cost = wanted == order ? total(graph, chosen) : HUGE_VAL; cost < least)
        std::tie(best, least) = std::pair(number, cost);
    }
    chosen[link.to] = best;
  }

  double total(const ChoiceGraph &graph, ArrayRef<size_t> chosen) const {
    double sum = 0;
    for (auto [costs, number] : llvm::zip(graph.costs, chosen))
      sum += costs[number];
    for (auto [link, edge] : llvm::zip(links, graph.edges)) {
      auto sharers = llvm::count_if(link.twins, [&](size_t twin) {
        return links[twin].wanted[chosen[links[twin].to]] == link.wanted[chosen[link.to]];
      });
      sum += edge.costs[chosen[link.from] * link.wanted.size() + chosen[link.to]] *
             ratio(std::ssize(link.twins), sharers);
    }
    return sum;
  }

  const MemoryLimits &memory;
  Priority priority;
  std::vector<Node> nodes;
  std::vector<Link> links;
  DenseMap<Operation *, size_t> numbers;
  int64_t period = 1;
};

} // namespace

Plan chooseSchedules(ArrayRef<Candidates> tasks, const MemoryLimits &memory, Priority priority) {
  return Chooser(tasks, memory, priority).run();
}

} // namespace lockstep::hardware
