#include "sim/synthesis/DelayGraph.h"

namespace lockstep {

DelayGraph::Net DelayGraph::addNet() {
  auto net = static_cast<Net>(arrivals.size());
  arrivals.push_back({0, net});
  fanOut.emplace_back();
  unsettledInputs.push_back(0);
  return net;
}

void DelayGraph::connect(Net from, Net to, int64_t ticks) {
  fanOut[from].push_back({to, static_cast<int32_t>(ticks)});
  ++unsettledInputs[to];
}

std::optional<std::vector<DelayGraph::Arrival>> DelayGraph::settle() && {
  std::vector<Net> settled;
  for (Net net = 0; net < arrivals.size(); ++net)
    if (unsettledInputs[net] == 0)
      settled.push_back(net);
  for (size_t next = 0; next < settled.size(); ++next) {
    Arrival known = arrivals[settled[next]];
    for (auto [to, ticks] : fanOut[settled[next]]) {
      if (known.ticks + ticks >= arrivals[to].ticks)
        arrivals[to] = {known.ticks + ticks, known.source};
      if (--unsettledInputs[to] == 0)
        settled.push_back(to);
    }
  }
  if (settled.size() != arrivals.size())
    return std::nullopt;
  return std::move(arrivals);
}

} // namespace lockstep
