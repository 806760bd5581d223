#include "compiler/intrinsics/matching/Match.h"

namespace lockstep::intrinsics {

int64_t Match::calls() const {
  int64_t count = 1;
  for (auto [loop, variable] : llvm::enumerate(formula.variables))
    if (variable.isLoop() && llvm::MulOverflow(count, tiles(loop), count))
      return INT64_MAX;
  return count;
}

Interval Match::rangeOverTiles(const Linear &start) const {
  return start.range([&](unsigned variable) {
    return formula.variables[variable].isLoop()
               ? Interval{0, (tiles(variable) - 1) * tile[variable]}
               : formula.variables[variable].range;
  });
}

} // namespace lockstep::intrinsics
