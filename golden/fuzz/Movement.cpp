#include "golden/fuzz/Layers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;
using llvm::StringRef;

namespace lockstep::fuzz {

static int64_t anyDimension(Draft &draft, const Operand &x) {
  return draft.dice().between(0, x.rank() - 1);
}

/// The reassociation of `rank` dimensions in which `first` and the next are one.
static std::string pairing(int64_t rank, int64_t first) {
  std::vector<std::string> groups;
  for (int64_t next = 0; next < rank; next += next == first ? 2 : 1)
    groups.push_back(next == first ? listOf({next, next + 1}) : listOf(next));
  return "[" + llvm::join(groups, ", ") + "]";
}

static Operand collapse(Draft &draft, const Operand &x) {
  int64_t first = draft.dice().between(0, x.rank() - 2);
  Operand result = x;
  result.shape[first] *= x.shape[first + 1];
  result.shape.erase(result.shape.begin() + first + 1);
  return draft.add("reshape", result, x,
                   formatv("tensor.collapse_shape {0} {1} : {2} into {3}", x.name,
                           pairing(x.rank(), first), x.type(), result.type()));
}

/// Each way to split a dimension, as its position and the outer factor.
static std::vector<std::pair<int64_t, int64_t>> splitsOf(const Operand &x) {
  std::vector<std::pair<int64_t, int64_t>> splits;
  for (auto [dimension, extent] : llvm::enumerate(x.shape))
    for (int64_t factor = 2; factor < extent; ++factor)
      if (extent % factor == 0)
        splits.emplace_back(dimension, factor);
  return splits;
}

/// If every extent is prime, it adds a leading 1.
static Operand expand(Draft &draft, const Operand &x) {
  auto splits = splitsOf(x);
  auto [dimension, factor] =
      splits.empty() ? std::pair<int64_t, int64_t>(0, 1) : draft.dice().pick(splits);
  Operand result = x;
  result.shape[dimension] /= factor;
  result.shape.insert(result.shape.begin() + dimension, factor);
  return draft.add("reshape", result, x,
                   formatv("tensor.expand_shape {0} {1} output_shape {2} : {3} into {4}", x.name,
                           pairing(result.rank(), dimension), listOf(result.shape), x.type(),
                           result.type()));
}

Operand withRank(Draft &draft, Operand x, int64_t rank) {
  while (x.rank() > rank)
    x = collapse(draft, x);
  while (x.rank() < rank)
    x = splitsOf(x).empty() && x.rank() + 1 < rank ? addBroadcast(draft, x) : expand(draft, x);
  return x;
}

Operand addReshape(Draft &draft, const Operand &x) {
  return x.rank() > 1 && draft.dice().percent(splitsOf(x).empty() ? 80 : 30) ? collapse(draft, x)
                                                                             : expand(draft, x);
}

Operand addTranspose(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  Shape order = dice.permutation(x.rank());
  if (llvm::is_sorted(order))
    std::ranges::reverse(order);
  Operand init = draft.empty(
      x.withShape(llvm::map_to_vector(order, [&](int64_t from) { return x.shape[from]; })));
  if (x.rank() > 1 && dice.percent(65))
    return draft.structured("transpose", "linalg.transpose", x, init,
                            "permutation = " + listOf(order));
  Access input = inPlace(x);
  if (x.rank() == 1 || dice.percent(50)) {
    int64_t flipped = anyDimension(draft, x);
    input.indices[flipped] = formatv("{0} - d{1}", x.shape[flipped] - 1, flipped);
  }
  return draft.generic("transpose", x.rank(), input, {init, loopNames(order)}, "x");
}

Operand addBroadcast(Draft &draft, const Operand &x) {
  int64_t dimension = draft.dice().between(0, x.rank());
  Operand result = x;
  result.shape.insert(result.shape.begin() + dimension, draft.dice().extent());
  result.forecast.wear += 2;
  return draft.structured("broadcast", "linalg.broadcast", x, draft.empty(result),
                          "dimensions = " + listOf(dimension));
}

/// The forecast for a tensor that holds the elements of both.
static Forecast either(const Forecast &a, const Forecast &b) {
  return {std::max(a.typical, b.typical), std::max(a.peak, b.peak), a.wear, a.mayDrift};
}

Operand addConcat(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  int64_t along = anyDimension(draft, x);
  Operand result = x;
  std::vector<Operand> parts = {x};
  for (int64_t more = dice.pick({1, 1, 2}); more > 0; --more) {
    Shape shape = x.shape;
    shape[along] = dice.percent(50) ? shape[along] : dice.extent();
    Operand part = draft.partner(x.element, shape, x);
    result.shape[along] += shape[along];
    result.forecast = either(result.forecast, part.forecast);
    parts.insert(parts.begin() + dice.between(0, std::ssize(parts)), part);
  }
  std::vector<std::string> names, types;
  for (const Operand &part : parts) {
    names.push_back(part.name);
    types.push_back(part.type());
  }
  return draft.add("concat", result, parts,
                   formatv("tensor.concat dim({0}) {1} : ({2}) -> {3}", along,
                           llvm::join(names, ", "), llvm::join(types, ", "), result.type()));
}

/// Offsets, sizes and strides within `whole`. It sets `sizes`.
static std::string sliceOf(Dice &dice, const Shape &whole, Shape &sizes) {
  Shape offsets, strides;
  for (int64_t extent : whole) {
    bool cuts = extent > 2 && dice.percent(60);
    int64_t stride = cuts ? dice.pick({1, 1, 1, 2, 3}) : 1;
    int64_t offset = cuts ? dice.between(0, extent / 3) : 0;
    int64_t most = ((extent - offset - 1) / stride) + 1;
    offsets.push_back(offset);
    sizes.push_back(cuts ? dice.between((most + 1) / 2, most) : extent);
    strides.push_back(stride);
  }
  return listOf(offsets) + " " + listOf(sizes) + " " + listOf(strides);
}

Operand addSlice(Draft &draft, const Operand &x) {
  Operand result = x.withShape({});
  std::string slice = sliceOf(draft.dice(), x.shape, result.shape);
  if (result.size() > 1 && draft.dice().percent(50))
    llvm::erase(result.shape, 1);
  return draft.add(
      "slice", result, x,
      formatv("tensor.extract_slice {0}{1} : {2} to {3}", x.name, slice, x.type(), result.type()));
}

Operand addInsertion(Draft &draft, const Operand &x) {
  Shape sizes;
  std::string slice = sliceOf(draft.dice(), x.shape, sizes);
  if (sizes == x.shape) // Nothing of `x` would be left.
    return addConcat(draft, x);
  Operand part = draft.partner(x.element, sizes, x);
  Operand result = x;
  result.forecast = either(x.forecast, part.forecast);
  return draft.add("slice", result, {part, x},
                   formatv("tensor.insert_slice {0} into {1}{2} : {3} into {4}", part.name, x.name,
                           slice, part.type(), x.type()));
}

Operand addGather(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  int64_t along = anyDimension(draft, x);
  Operand result = x;
  result.shape[along] = dice.extent();
  result.forecast.wear += 1;
  // One position for a whole row, as in an embedding, or one for each element.
  Shape loops = dice.percent(65) ? Shape{along} : llvm::to_vector(llvm::seq(x.rank()));
  Shape shape = llvm::map_to_vector(loops, [&](int64_t loop) { return result.shape[loop]; });
  Element position{!x.element.isFloat() && dice.percent(50) ? x.element.name : "i32"};
  Access positions{draft.partner(position, shape, x), loopNames(loops)};
  std::vector<std::string> at = inPlace(x).indices;
  at[along] = formatv("remui(addi(index_castui.index(x), d{0}), {1})", along, x.shape[along]);
  return draft.generic("gather", x.rank(), positions, inPlace(draft.empty(result)),
                       "lookup(" + llvm::join(at, ", ") + ")", &x);
}

Operand addPack(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  int64_t along = anyDimension(draft, x);
  int64_t tile = dice.pick({2, 3, 4, 8});
  Operand tiles = x;
  tiles.shape[along] = llvm::divideCeilSigned(x.shape[along], tile);
  tiles.shape.push_back(tile);
  std::string tiling = formatv("inner_dims_pos = [{0}] inner_tiles = [{1}]", along, tile);
  std::string padding = draft.scalar(x.element, literal(1, x.element));
  tiles = draft.empty(tiles);
  tiles = draft.add("pack", tiles, x,
                    formatv("linalg.pack {0} padding_value({1} : {2}) {3} into {4} : {5} -> {6}",
                            x.name, padding, x.element.name, tiling, tiles.name, x.type(),
                            tiles.type()));
  if (dice.percent(40))
    return tiles;
  tiles = addUnary(draft, tiles);
  Operand rows = draft.empty(tiles.withShape(x.shape));
  return draft.add("pack", rows, tiles,
                   formatv("linalg.unpack {0} {1} into {2} : {3} -> {4}", tiles.name, tiling,
                           rows.name, tiles.type(), rows.type()));
}

Operand addPad(Draft &draft, const Operand &x, const Shape &low, const Shape &high,
               StringRef value) {
  Operand result = x;
  std::vector<std::string> indices;
  for (auto [dimension, extent] : llvm::enumerate(result.shape)) {
    extent += low[dimension] + high[dimension];
    indices.push_back(formatv("%i{0}: index", dimension));
  }
  std::string padding = draft.scalar(x.element, value);
  return draft.add("pad", result, x,
                   formatv("tensor.pad {0} low{1} high{2} {{\n  ^bb0({3}):\n    tensor.yield {4} : "
                           "{5}\n  } : {6} to {7}",
                           x.name, listOf(low), listOf(high), llvm::join(indices, ", "), padding,
                           x.element.name, x.type(), result.type()));
}

Operand addPad(Draft &draft, const Operand &x) {
  Dice &dice = draft.dice();
  Shape low(x.rank()), high(x.rank());
  low[anyDimension(draft, x)] = dice.between(0, 2);
  high[anyDimension(draft, x)] = dice.between(1, 2);
  Operand worn = x;
  worn.forecast.wear += 1;
  return addPad(draft, worn, low, high, literal(dice.pick({0, 1, -2}), x.element));
}

} // namespace lockstep::fuzz
