#include "compiler/intrinsics/matching/Reach.h"

namespace lockstep::intrinsics {

Interval reachOf(const Match &match, const Binding &binding, unsigned dimension) {
  Interval reach = match.rangeOverTiles(binding.base[dimension]);
  for (const Axis &axis : binding.axes) {
    int64_t span = axis.steps[dimension] * (axis.size - 1);
    (span < 0 ? reach.low : reach.high) += span;
  }
  return reach;
}

bool isMasked(const Match &match, const Axis &axis) {
  return axis.loop && match.formula.variables[*axis.loop].kind == Variable::Reduction &&
         match.isPadded(*axis.loop);
}

bool needsFiller(const Match &match, const Binding &binding) {
  for (auto [dimension, size] : llvm::enumerate(binding.shape))
    if (!Interval{0, size - 1}.holds(reachOf(match, binding, dimension)))
      return true;
  return llvm::any_of(binding.axes, [&](const Axis &axis) { return isMasked(match, axis); });
}

int64_t strideOf(const Binding &binding, const Axis &axis) {
  int64_t stride = 0;
  for (auto [size, step] : llvm::zip(binding.shape, axis.steps))
    stride = stride * size + step;
  return stride;
}

bool isScattered(const Binding &binding) {
  for (const Axis &axis : llvm::reverse(binding.axes))
    if (axis.size > 1 && !axis.repeats())
      return strideOf(binding, axis) != 1;
  return false;
}

bool movesWith(const Binding &binding, unsigned loop) {
  auto uses = [&](const Linear &index) { return index.factorOf(loop) != 0; };
  return binding.parameter ? uses(*binding.parameter) : llvm::any_of(binding.base, uses);
}

int64_t reuseOf(const Match &match, const Binding &binding) {
  int64_t reuse = 1;
  for (auto [loop, variable] : llvm::enumerate(match.formula.variables))
    if (variable.isLoop() && !movesWith(binding, loop))
      reuse = std::min(largestNumber, reuse * match.tiles(loop));
  return reuse;
}

} // namespace lockstep::intrinsics
