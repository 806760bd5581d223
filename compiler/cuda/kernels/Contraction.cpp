#include "compiler/cuda/kernels/Contraction.h"

#include "compiler/intrinsics/calls/Place.h"

using namespace mlir;

namespace lockstep::cuda {

static void findDirection(const Group &group, const Contraction &contraction,
                          Contraction::Factor &factor) {
  const auto &loops = contraction.loops;
  auto [point, ranges] = group.flatten({loops[0], loops[1], loops[2], loops[3]});
  Access access = group.inputs[factor.input].at(point);
  auto strideAlong = [&](unsigned axis) {
    int64_t step = std::abs(stepAlong(access.offset, axis, loops.size()));
    return step == 0 ? INT64_MAX : step;
  };
  factor.runsAlongTerms = strideAlong(Contraction::Terms) < strideAlong(factor.axis);
  unsigned axis = factor.runsAlongTerms ? Contraction::Terms : factor.axis;
  factor.stride = std::min<int64_t>(strideAlong(axis), INT32_MAX);
  factor.lanes = access.lanesAlong(axis, ranges, widestAccess);
}

std::optional<Contraction> Contraction::of(const Group &group) {
  linalg::GenericOp root = group.root;
  SmallVector<unsigned> varying;
  for (auto [position, input] : llvm::enumerate(group.inputs))
    if (input.isInMemory() || !input.guards.empty())
      varying.push_back(position);
  if (varying.size() != 2 || group.reduced.empty() || group.starts.size() != 1 ||
      !isHarmless(root) || root.hasIndexSemantics() || !llvm::all_of(varying, [&](unsigned input) {
        return intrinsics::isWholeBytes(group.inputs[input].element);
      }))
    return std::nullopt;

  Contraction found;
  Axis last = Columns;
  for (unsigned loop : group.parallel) {
    bool inFirst = group.inputs[varying[0]].dependsOn(loop);
    Axis axis = inFirst == group.inputs[varying[1]].dependsOn(loop) ? Batch
                : inFirst                                           ? Rows
                                                                    : Columns;
    found.loops[axis].push_back(loop);
    last = axis == Batch ? last : axis;
  }
  if (found.loops[Rows].empty() || found.loops[Columns].empty())
    return std::nullopt;
  if (last == Rows) {
    std::swap(found.loops[Rows], found.loops[Columns]);
    std::swap(varying[0], varying[1]);
  }
  found.loops[Terms] = group.reduced;
  for (auto [extent, loops] : llvm::zip(found.extents, found.loops))
    extent = group.countOf(loops);
  found.factors = {{{varying[0], Rows}, {varying[1], Columns}}};
  for (Factor &factor : found.factors)
    findDirection(group, found, factor);
  return found;
}

Indices Contraction::pointAt(const Group &group, std::array<AffineExpr, 4> indices) const {
  Indices point = group.origin();
  for (auto [some, index] : llvm::zip(loops, indices))
    group.setLoops(point, some, index);
  return point;
}

} // namespace lockstep::cuda
