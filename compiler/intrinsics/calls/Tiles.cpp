#include "compiler/intrinsics/calls/Tiles.h"

#include "compiler/Passes.h"
#include "compiler/intrinsics/matching/Reach.h"
#include "compiler/intrinsics/matching/Splitting.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::intrinsics {

Linear inTiles(const Match &match, const Linear &start) {
  return start.replace([&](unsigned own) { return Linear::variable(own) * match.tile[own]; });
}

OpFoldResult evaluate(ImplicitLocOpBuilder &builder, const Linear &form, ArrayRef<Value> values) {
  SmallVector<OpFoldResult> operands;
  Linear renamed = form.replace([&](unsigned variable) {
    operands.push_back(values[variable]);
    return Linear::variable(operands.size() - 1);
  });
  return affine::makeComposedFoldedAffineApply(
      builder, builder.getLoc(),
      AffineMap::get(operands.size(), 0, renamed.toAffine(builder.getContext())), operands);
}

Place Tiles::at(ImplicitLocOpBuilder &builder, ArrayRef<Value> values) const {
  Place place = first;
  place.offset = evaluate(builder, offset, values);
  return place;
}

Tiles Tiles::inSource(ImplicitLocOpBuilder &builder, const Match &match, const Binding &binding,
                      Value buffer) {
  Tiles tiles{{Place::whole(builder, buffer).flat}};
  for (auto [size, start] : llvm::zip(binding.shape, binding.base))
    tiles.offset = tiles.offset * size + inTiles(match, start);
  for (const Axis &axis : binding.axes) {
    tiles.first.sizes.push_back(axis.size);
    tiles.first.strides.push_back(axis.size == 1 ? 1 : strideOf(binding, axis));
  }
  return tiles;
}

namespace {

/// The layout of a packed copy. Its variables go on from the formula's.
struct Packing {
  SmallVector<Interval> ranges;     ///< By variable.
  SmallVector<unsigned> dimensions; ///< The variable of each.
  SmallVector<Linear> positions;    ///< Of a tile, along the dimensions that come before the axes.
  SmallVector<std::optional<unsigned>> axes; ///< The dimension of each, unless it only repeats.
  SmallVector<Linear> indices;               ///< Into the source.
  SmallVector<Linear> bounds; ///< An element is the filler where one of these is negative.

  Packing(const Match &match, const Binding &binding);

  Linear addDimension(int64_t size) {
    dimensions.push_back(ranges.size());
    ranges.push_back({0, size - 1});
    return Linear::variable(dimensions.back());
  }
  Interval rangeOf(const Linear &form) const {
    return form.range([&](unsigned variable) { return ranges[variable]; });
  }
};

} // namespace

Packing::Packing(const Match &match, const Binding &binding) {
  for (auto [number, variable] : llvm::enumerate(match.formula.variables))
    ranges.push_back(variable.isLoop() ? Interval{0, match.tiles(number) - 1} : variable.range);
  // A dimension that no tile spans is kept as it is, so overlapping windows are not copied twice.
  for (auto [dimension, start] : llvm::enumerate(binding.base)) {
    Linear index = inTiles(match, start);
    double choices = 1;
    for (unsigned variable : llvm::make_first_range(index.factors))
      choices *= match.formula.variables[variable].isLoop()
                     ? static_cast<double>(match.tiles(variable))
                     : 0;
    Interval range = rangeOf(index);
    if (static_cast<double>(range.high - range.low) < choices &&
        llvm::all_of(binding.axes, [&](const Axis &axis) { return axis.steps[dimension] == 0; })) {
      positions.push_back(index - Linear{range.low});
      index = addDimension(range.high - range.low + 1) + Linear{range.low};
    }
    indices.push_back(index);
  }
  for (Variable::Kind kind : {Variable::Output, Variable::Reduction}) {
    for (unsigned loop : match.formula.loops(kind)) {
      if (llvm::any_of(indices, [&](const Linear &index) { return index.factorOf(loop) != 0; }) ||
          llvm::any_of(binding.axes, [&](const Axis &axis) {
            return axis.loop == loop && isMasked(match, axis);
          })) {
        dimensions.push_back(loop);
        positions.push_back(Linear::variable(loop));
      }
    }
  }
  for (const Axis &axis : binding.axes) {
    if (axis.repeats() && !isMasked(match, axis)) {
      axes.emplace_back();
      continue;
    }
    axes.emplace_back(dimensions.size());
    Linear along = addDimension(axis.size);
    for (auto [index, step] : llvm::zip(indices, axis.steps))
      index = index + along * step;
    if (axis.loop && isMasked(match, axis))
      bounds.push_back(Linear{match.extent(*axis.loop) - 1} - along -
                       inTiles(match, Linear::variable(*axis.loop)));
  }
  for (auto [index, size] : llvm::zip(indices, binding.shape))
    for (const Linear &bound : {index, Linear{size - 1} - index})
      if (rangeOf(bound).low < 0 && !llvm::is_contained(bounds, bound))
        bounds.push_back(bound);
}

static Value readOrFill(ImplicitLocOpBuilder &builder, const Packing &packing,
                        ArrayRef<Value> values, Value buffer, TypedAttr filler) {
  auto valueOf = [&](const Linear &form) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(),
                                           evaluate(builder, form, values));
  };
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value isInside = arith::ConstantIntOp::create(builder, 1, 1);
  for (const Linear &bound : packing.bounds)
    isInside = builder.createOrFold<arith::AndIOp>(
        arith::CmpIOp::create(builder, arith::CmpIPredicate::sge, valueOf(bound), zero), isInside);
  auto indices = llvm::map_to_vector(packing.indices, valueOf);
  auto read = [&](OpBuilder &inner, Location loc) {
    scf::YieldOp::create(inner, loc,
                         memref::LoadOp::create(inner, loc, buffer, indices).getResult());
  };
  auto fill = [&](OpBuilder &inner, Location loc) {
    scf::YieldOp::create(inner, loc, arith::ConstantOp::create(inner, loc, filler).getResult());
  };
  return scf::IfOp::create(builder, isInside, read, fill).getResult(0);
}

Tiles Tiles::packed(ImplicitLocOpBuilder &builder, const Match &match, const Binding &binding,
                    Value buffer) {
  Packing packing(match, binding);
  auto shape = llvm::map_to_vector(packing.dimensions,
                                   [&](unsigned own) { return packing.ranges[own].high + 1; });
  Value copy =
      memref::AllocOp::create(builder, MemRefType::get(shape, getElementTypeOrSelf(buffer)));
  bool isPlain = packing.bounds.empty();
  auto indices = llvm::map_to_vector(packing.indices, [&](const Linear &index) {
    return index.replace([&](unsigned variable) {
      const unsigned *dimension = llvm::find(packing.dimensions, variable);
      isPlain &= dimension != packing.dimensions.end();
      return Linear::variable(dimension - packing.dimensions.begin());
    });
  });
  SmallVector<Value, 1> inputs;
  SmallVector<AffineMap, 2> maps;
  if (isPlain)
    std::tie(inputs.emplace_back(), maps.emplace_back()) = boxOf(builder, buffer, indices, shape);
  maps.push_back(builder.getMultiDimIdentityMap(shape.size()));
  auto body = [&](OpBuilder &nested, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder inner(loc, nested);
    if (isPlain) {
      linalg::YieldOp::create(inner, elements.front());
      return;
    }
    auto values = llvm::map_to_vector(match.formula.variables, std::mem_fn(&Variable::value));
    values.resize(packing.ranges.size());
    for (auto [dimension, variable] : llvm::enumerate(packing.dimensions))
      values[variable] = linalg::IndexOp::create(inner, dimension);
    linalg::YieldOp::create(inner, readOrFill(inner, packing, values, buffer, binding.filler));
  };
  linalg::GenericOp::create(builder, inputs, copy, maps,
                            SmallVector(shape.size(), utils::IteratorType::parallel), body);

  Place whole = Place::whole(builder, copy);
  Tiles tiles{{whole.flat}};
  for (auto [position, stride] : llvm::zip(packing.positions, whole.strides))
    tiles.offset = tiles.offset + position * stride;
  for (auto [axis, dimension] : llvm::zip(binding.axes, packing.axes)) {
    tiles.first.sizes.push_back(axis.size);
    tiles.first.strides.push_back(dimension ? whole.strides[*dimension] : 0);
  }
  return tiles;
}

} // namespace lockstep::intrinsics
