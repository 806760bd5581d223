// The TOSA ops that move elements about, and resize, which also blends them.
#include "semantics/interp/dialects/Tosa.h"

using namespace mlir;
using namespace mlir::tosa;

namespace lockstep::interp {

static Array identity(const Algebra &a, IdentityOp op) { return a[op.getInput1()]; }

static Array reshape(const Algebra &a, ReshapeOp op) {
  Array x = a[op.getInput1()];
  Extents sizes = a.shape(op.getShape());
  if (int64_t *open = llvm::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    *open = elementCount(x.sizes) / std::max<int64_t>(elementCount(sizes), 1);
  }
  a.require(llvm::all_of(sizes, [](int64_t size) { return size >= 0; }) &&
                elementCount(sizes) == elementCount(x.sizes),
            "the new shape has another number of elements");
  return x.reshaped(sizes);
}

static Array transpose(const Algebra &a, TransposeOp op) {
  return a[op.getInput1()].permuted(op.getPerms());
}

static Array reverse(const Algebra &a, ReverseOp op) {
  Array x = a[op.getInput1()];
  size_t axis = op.getAxis();
  return a.take(x, axis, llvm::to_vector(llvm::reverse(llvm::seq(x.sizes[axis]))));
}

static Array slice(const Algebra &a, SliceOp op) {
  Array x = a[op.getInput1()];
  Extents starts = a.shape(op.getStart());
  Extents sizes = a.shape(op.getSize());
  for (size_t axis = 0; axis < x.sizes.size(); ++axis) {
    int64_t count = sizes[axis] == -1 ? x.sizes[axis] - starts[axis] : sizes[axis];
    if (a.f.machine.checkRange(starts[axis], count, 1, x.sizes[axis], axis))
      x = x.part(axis, starts[axis], count);
  }
  return x;
}

static Array concat(const Algebra &a, ConcatOp op) {
  size_t axis = op.getAxis();
  Array first = a[op.getInput1().front()];
  Extents sizes = first.sizes;
  for (Value input : op.getInput1().drop_front())
    sizes[axis] += a[input].sizes[axis];
  Array result = a.zeros(sizes, first.element);
  int64_t filled = 0;
  for (Value input : op.getInput1()) {
    a.copy(result.part(axis, filled, a[input].sizes[axis]), a[input]);
    filled += a[input].sizes[axis];
  }
  return result;
}

static Array pad(const Algebra &a, PadOp op) {
  Array x = a[op.getInput1()];
  Extents padding = a.shape(op.getPadding());
  a.require(llvm::all_of(padding, [](int64_t size) { return size >= 0 && size <= INT32_MAX; }),
            "the padding is negative or too large");
  Extents sizes = x.sizes;
  for (auto [axis, size] : llvm::enumerate(sizes))
    size += a.failed() ? 0 : padding[2 * axis] + padding[2 * axis + 1];
  Array result = a.zeros(sizes, x.element);
  a.copy(result, a.broadcast(a[op.getPadConst()].reshaped({}), sizes));
  Array inner = result;
  for (auto [axis, size] : llvm::enumerate(x.sizes))
    inner = inner.part(axis, padding[2 * axis], size);
  a.copy(inner, x);
  return result;
}

static Array tile(const Algebra &a, TileOp op) {
  Array x = a[op.getInput1()];
  Extents spaced;
  Extents repeated;
  Extents sizes;
  for (auto [times, size] : llvm::zip(a.shape(op.getMultiples()), x.sizes)) {
    spaced.append({1, size});
    repeated.append({times, size});
    sizes.push_back(elementCount({times, size}));
  }
  return a.rowMajor(a.broadcast(x.reshaped(spaced), repeated)).reshaped(sizes);
}

static Array gather(const Algebra &a, GatherOp op) {
  Array values = a[op.getValues()];
  Array indices = a[op.getIndices()];
  a.require(indices.sizes[0] == values.sizes[0], "the operands' batches differ");
  Array result = a.zeros({values.sizes[0], indices.sizes[1], values.sizes[2]}, values.element);
  for (int64_t n = 0; n < values.sizes[0] && !a.failed(); ++n)
    a.copy(result.part(0, n), a.take(values.part(0, n), 1, a.indices(indices.part(0, n))));
  return result;
}

static Array scatter(const Algebra &a, ScatterOp op) {
  Array values = a[op.getValuesIn()];
  Array indices = a[op.getIndices()];
  Array input = a[op.getInput()];
  a.require(indices.sizes[0] == values.sizes[0], "the operands' batches differ");
  checkShape(a.f.machine, input.sizes, {values.sizes[0], indices.sizes[1], values.sizes[2]});
  Array result{a.f.copyOf(values), values.element};
  for (int64_t n = 0; n < values.sizes[0] && !a.failed(); ++n) {
    DenseSet<int64_t> written;
    std::vector<int64_t> targets = a.indices(indices.part(0, n));
    for (auto [from, to] : llvm::enumerate(targets))
      if (a.f.machine.checkRange(to, 1, 1, values.sizes[1], 1) &&
          a.require(written.insert(to).second, "the indices are not unique"))
        a.copy(result.part(0, n).part(1, to), input.part(0, n).part(1, int64_t(from)));
  }
  return result;
}

namespace {
/// For each position of a resized axis, the two of the input around it.
struct Neighbours {
  /// `axis` is 0 for rows and 1 for columns.
  Neighbours(const Algebra &a, ResizeOp op, size_t axis, int64_t size)
      : unit(a.shape(op.getScale())[2 * axis]) {
    int64_t step = a.shape(op.getScale())[2 * axis + 1];
    int64_t offset = a.shape(op.getOffset())[axis];
    int64_t border = a.shape(op.getBorder())[axis];
    if (!a.require(size > 0 && unit > 0 && unit <= 1 << 11 && step > 0 && step < 16 * unit &&
                       offset >= -unit && offset < 16 * unit && border >= -16 * unit &&
                       border < unit,
                   "the scale, offset or border is out of range"))
      return;
    for (int64_t at = offset; at <= (size - 1) * unit + border; at += step) {
      int64_t before = llvm::divideFloorSigned(at, unit);
      low.push_back(std::clamp<int64_t>(before, 0, size - 1));
      high.push_back(std::clamp<int64_t>(before + 1, 0, size - 1));
      fractions.push_back(at - before * unit);
      nearest.push_back(2 * fractions.back() >= unit ? high.back() : low.back());
    }
  }

  /// Of `low` and of `high`, in the shape `sizes`. Integers add up to `unit`, and floats to 1.
  std::array<Array, 2> weights(const Algebra &a, Type element, ArrayRef<int64_t> sizes) const {
    Array whole = a.number(unit, element);
    Array part = a.convert(a.list(fractions), element).reshaped(sizes);
    if (part.isFloat()) {
      part = a.compute("divf", {part, whole});
      whole = a.number(1, element);
    }
    return {a.subtract(whole, part), part};
  }

  int64_t unit;
  Extents low, high, nearest, fractions;
};
} // namespace

static Array resize(const Algebra &a, ResizeOp op) {
  Type element = resultElement(op);
  Array x = a.convert(a[op.getInput()], element);
  Neighbours rows(a, op, 0, x.sizes[1]);
  Neighbours columns(a, op, 1, x.sizes[2]);
  if (op.getMode() == ResizeMode::NEAREST_NEIGHBOR)
    return a.take(a.take(x, 1, rows.nearest), 2, columns.nearest);
  std::array down = rows.weights(a, element, {std::ssize(rows.low), 1, 1});
  std::array across = columns.weights(a, element, {std::ssize(columns.low), 1});
  auto corner = [&](bool isLower, bool isRight) {
    Array values = a.take(a.take(x, 1, isLower ? rows.high : rows.low), 2,
                          isRight ? columns.high : columns.low);
    return a.multiply(a.multiply(values, down[isLower]), across[isRight]);
  };
  Array sum = a.add(corner(false, false), corner(false, true));
  return a.add(a.add(sum, corner(true, false)), corner(true, true));
}

void addTosaMovementOps(OpTable &table) {
  addTosaRules(table, identity, reshape, transpose, reverse, slice, concat, pad, tile, gather,
               scatter, resize);
}

} // namespace lockstep::interp
