#include "compiler/hardware/tiles/Choices.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace lockstep::hardware {
namespace {

using Costs = std::vector<double>;

class Solver {
public:
  explicit Solver(const ChoiceGraph &graph) : graph(graph), ends(graph.costs.size()) {
    for (const ChoiceGraph::Edge &edge : graph.edges) {
      size_t earlier = ends[edge.first].size();
      size_t later = ends[edge.second].size();
      ends[edge.first].push_back(
          {&edge, edge.second, later, true, Costs(graph.costs[edge.first].size())});
      ends[edge.second].push_back(
          {&edge, edge.first, earlier, false, Costs(graph.costs[edge.second].size())});
    }
  }

  /// Tells each neighbour on one side what its options would cost this node.
  void send(size_t node, bool forward) {
    Costs belief = graph.costs[node];
    for (const End &end : ends[node])
      for (auto [sum, cost] : llvm::zip(belief, end.received))
        sum += cost;
    auto later = llvm::count_if(ends[node], [](const End &end) { return end.isFirst; });
    auto chains = static_cast<double>(std::max(later, std::ssize(ends[node]) - later));
    for (const End &end : ends[node]) {
      if (end.isFirst != forward)
        continue;
      Costs &message = ends[end.other][end.place].received;
      llvm::fill(message, HUGE_VAL);
      for (size_t own = 0; own < belief.size(); ++own) {
        double share = belief[own] / chains - end.received[own];
        for (size_t theirs = 0; theirs < message.size(); ++theirs)
          message[theirs] = std::min(message[theirs], share + pairCost(end, own, theirs));
      }
      double least = *llvm::min_element(message);
      for (double &cost : message)
        cost -= least;
    }
  }

  /// Each node's best option, given those before it. Also gives their total cost.
  std::pair<double, std::vector<size_t>> decide() const {
    std::vector<size_t> chosen;
    double total = 0;
    for (auto [node, own] : llvm::enumerate(graph.costs)) {
      Costs known = own;
      Costs expected(own.size());
      for (const End &end : ends[node])
        for (size_t option = 0; option < own.size(); ++option) {
          known[option] += end.isFirst ? 0 : pairCost(end, option, chosen[end.other]);
          expected[option] += end.isFirst ? end.received[option] : 0;
        }
      for (auto [sum, cost] : llvm::zip(expected, known))
        sum += cost;
      chosen.push_back(llvm::min_element(expected) - expected.begin());
      total += known[chosen.back()];
    }
    return {total, chosen};
  }

private:
  struct End {
    const ChoiceGraph::Edge *edge;
    size_t other;
    size_t place; ///< Of the edge's other end, among that node's.
    bool isFirst;
    Costs received;
  };

  double pairCost(const End &end, size_t own, size_t theirs) const {
    size_t columns = graph.costs[end.edge->second].size();
    return end.edge->costs[end.isFirst ? own * columns + theirs : theirs * columns + own];
  }

  const ChoiceGraph &graph;
  std::vector<std::vector<End>> ends;
};

} // namespace

std::vector<size_t> ChoiceGraph::solve() const {
  constexpr int rounds = 20;
  Solver solver(*this);
  auto best = solver.decide();
  for (int round = 0; round < rounds; ++round) {
    for (size_t node = 0; node < costs.size(); ++node)
      solver.send(node, /*forward=*/true);
    for (size_t node = costs.size(); node-- > 0;)
      solver.send(node, /*forward=*/false);
    best = std::min(best, solver.decide());
  }
  return best.second;
}

} // namespace lockstep::hardware
