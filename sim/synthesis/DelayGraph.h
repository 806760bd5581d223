// The delays between the nets of a netlist, and the longest way through them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace lockstep {

class DelayGraph {
public:
  using Net = uint32_t;

  struct Arrival {
    int64_t ticks = 0;
    Net source = 0; ///< Where the slowest way to it starts.
  };

  Net addNet();
  /// The net changes `ticks` after a clock's edge at the earliest.
  void launch(Net net, int64_t ticks) { arrivals[net].ticks = ticks; }
  void connect(Net from, Net to, int64_t ticks);

  /// For each net, when it settles. Empty if logic forms a loop.
  std::optional<std::vector<Arrival>> settle() &&;

private:
  struct Edge {
    Net to;
    int32_t ticks;
  };

  std::vector<Arrival> arrivals;
  std::vector<std::vector<Edge>> fanOut;
  std::vector<uint32_t> unsettledInputs;
};

} // namespace lockstep
