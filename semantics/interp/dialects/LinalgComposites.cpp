// The linalg ops that have no region: softmax and the Winograd transforms.
#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::linalg;

namespace lockstep::interp {

static View swapped(View view, size_t dimension) {
  std::swap(view.sizes[0], view.sizes[dimension]);
  std::swap(view.strides[0], view.strides[dimension]);
  return view;
}

static View sliceOf(View view, int64_t index) {
  view.offset += index * view.strides[0];
  view.sizes.erase(view.sizes.begin());
  view.strides.erase(view.strides.begin());
  return view;
}

/// Combines the slices from first to last, and repeats the result in the shape of `all`.
static View foldSlices(Frame &f, const Arithmetic &combine, const View &all) {
  View sum = sliceOf(all, 0);
  for (int64_t i = 1; i < all.sizes[0] && !f.machine.failed(); ++i)
    sum = computeTensor(f, combine, {sliceOf(all, i), sum});
  sum.sizes.insert(sum.sizes.begin(), all.sizes[0]);
  sum.strides.insert(sum.strides.begin(), 0);
  return f.copyOf(sum);
}

static void decodeSoftmax(Decoder &d, SoftmaxOp op) {
  Type element = op.getInputOperandType().getElementType();
  if (!isa<FloatType>(element))
    return d.unsupported("its elements are not floats");
  auto operation = [&](StringRef name, size_t arity = 2) {
    return arithmeticOf(d, name, element, SmallVector<Type>(arity, element)).value_or(Arithmetic());
  };
  d.emit([to = emitDestination(d, op, op.getOutputMutable()), from = d.reg(op.getInput()),
          axis = op.getDimension(), max = operation("maxnumf"), subtract = operation("subf"),
          exp = operation("exp", 1), add = operation("addf"),
          divide = operation("divf")](Frame &f) {
    View x = f.copyOf(swapped(f.view(from), axis));
    if (elementCount(x.sizes) == 0)
      return;
    View powers = computeTensor(f, exp, computeTensor(f, subtract, {x, foldSlices(f, max, x)}));
    copyView(f, swapped(f.view(to), axis),
             computeTensor(f, divide, {powers, foldSlices(f, add, powers)}));
  });
}

namespace {

/// Small integers over one denominator.
struct Matrix {
  double denominator;
  std::vector<std::vector<int>> rows;
};

/// The matrices G, B^T and A^T of one algorithm, as upstream scales them. Each use of A^T is made
/// up for by `outputScale`.
struct Winograd {
  Matrix filter, input, output;
  double outputScale;
};

} // namespace

static const Winograd &winogradOf(WinogradConv2DFmr kind) {
  // clang-format off
  static const Winograd f23{
      {2, {{-2, 0, 0}, {1, -1, 1}, {1, 1, 1}, {0, 0, 2}}},
      {1, {{-1, 0, 1, 0}, {0, -1, 1, 0}, {0, 1, 1, 0}, {0, -1, 0, 1}}},
      {1, {{1, 1, 1, 0}, {0, -1, 1, 1}}},
      1};
  static const Winograd f43{
      {12, {{12, 0, 0}, {-4, 4, -4}, {-4, -4, -4}, {1, -2, 4}, {1, 2, 4}, {0, 0, 12}}},
      {16, {{4, 0, -5, 0, 1, 0}, {0, 4, -4, -1, 1, 0}, {0, -4, -4, 1, 1, 0},
            {0, 4, -2, -4, 2, 0}, {0, -4, -2, 4, 2, 0}, {0, 4, 0, -5, 0, 1}}},
      {8, {{1, 2, 2, 1, 1, 0}, {0, -2, 2, -2, 2, 0}, {0, 2, 2, 4, 4, 0}, {0, -2, 2, -8, 8, 4}}},
      32};
  static const Winograd f25{
      {60, {{60, 0, 0, 0, 0}, {10, -10, 10, -10, 10}, {-10, -10, -10, -10, -10},
            {-16, 8, -4, 2, -1}, {1, 2, 4, 8, 16}, {0, 0, 0, 0, 60}}},
      {16, {{2, 3, -4, -3, 2, 0}, {0, 2, 1, -5, 2, 0}, {0, -2, -5, -1, 2, 0},
            {0, 4, -2, -4, 2, 0}, {0, -2, -4, 2, 4, 0}, {0, 2, 3, -4, -3, 2}}},
      {2, {{1, 2, 2, 4, 2, 0}, {0, -2, 2, -2, 4, 1}}},
      16};
  // clang-format on
  return kind == WinogradConv2DFmr::F_2_3 ? f23 : kind == WinogradConv2DFmr::F_4_3 ? f43 : f25;
}

namespace {
/// Multiplies the first two dimensions of a view by a matrix. One of size 1 is left alone.
class Transform {
public:
  Transform(Decoder &d, const Matrix &matrix, Type element) : matrix(matrix), element(element) {
    std::optional<Arithmetic> found = Arithmetic::multiplyThenAdd(Format::of(element), true);
    if (!found || !isa<FloatType>(element))
      d.unsupported("its elements must be f16, bf16, f32 or f64");
    multiplyAdd = found.value_or(Arithmetic());
  }

  View scaleAndAdd(Frame &f, double factor, const View &x, const View &sum) const {
    return computeTensor(f, multiplyAdd, {filledWith(f.machine, {}, element, factor), x, sum});
  }

  /// The last product is added to `start`, if that has a buffer.
  View apply(Frame &f, View x, const View &start = View()) const {
    size_t last = x.sizes[1] != 1;
    for (size_t dimension : {0, 1})
      if (x.sizes[dimension] != 1)
        x = swapped(multiply(f, f.copyOf(swapped(x, dimension)),
                             start.buffer && dimension == last ? swapped(start, last) : View()),
                    dimension);
    return x;
  }

private:
  View multiply(Frame &f, const View &x, const View &start) const {
    Extents sizes = x.sizes;
    sizes[0] = int64_t(matrix.rows.size());
    View product = f.machine.allocate(sizes, x.elementBytes, 0);
    if (start.buffer)
      copyView(f, product, start);
    if (!checkShape(f.machine, x.sizes[0], int64_t(matrix.rows[0].size())))
      return product;
    for (auto [i, row] : llvm::enumerate(matrix.rows)) {
      View sum = sliceOf(product, int64_t(i));
      for (auto [k, weight] : llvm::enumerate(row))
        sum = scaleAndAdd(f, weight / matrix.denominator, sliceOf(x, int64_t(k)), sum);
      copyView(f, sliceOf(product, int64_t(i)), sum);
    }
    return product;
  }

  const Matrix &matrix;
  Type element;
  Arithmetic multiplyAdd;
};
} // namespace

/// An NHWC image as row and column in a tile, the tile's row and column, N and C. `like` gives the
/// first four sizes, and tiles that are wider than one element start `step` apart.
static View tilesOf(Machine &machine, View image, ArrayRef<int64_t> like, int64_t step) {
  Extents sizes{like[0], like[1], like[2], like[3], image.sizes[0], image.sizes[3]};
  Extents strides{image.strides[1], image.strides[2], 0, 0, image.strides[0], image.strides[3]};
  for (size_t i : {0, 1}) {
    int64_t distance = like[i] == 1 ? 1 : step;
    strides[2 + i] = strides[i] * distance;
    machine.checkRange(like[i] - 1, like[2 + i], distance, image.sizes[1 + i], 1 + i);
  }
  image.sizes = sizes;
  image.strides = strides;
  return image;
}

static void decodeFilterTransform(Decoder &d, WinogradFilterTransformOp op) {
  d.emit([to = emitDestination(d, op, op.getOutputMutable()), from = d.reg(op.getFilter()),
          transform = Transform(d, winogradOf(op.getFmr()).filter, op.getType().getElementType())](
             Frame &f) {
    View filter = f.view(from); // From FHWC to HWCF.
    std::rotate(filter.sizes.begin(), filter.sizes.begin() + 1, filter.sizes.end());
    std::rotate(filter.strides.begin(), filter.strides.begin() + 1, filter.strides.end());
    copyView(f, f.view(to), transform.apply(f, filter));
  });
}

static void decodeInputTransform(Decoder &d, WinogradInputTransformOp op) {
  const Winograd &kind = winogradOf(op.getFmr());
  d.emit([to = emitDestination(d, op, op.getOutputMutable()), from = d.reg(op.getInput()),
          transform = Transform(d, kind.input, op.getType().getElementType()),
          step = int64_t(kind.output.rows.size())](Frame &f) {
    View tiles = tilesOf(f.machine, f.view(from), f.view(to).sizes, step);
    copyView(f, f.view(to), transform.apply(f, tiles));
  });
}

static void decodeOutputTransform(Decoder &d, WinogradOutputTransformOp op) {
  const Winograd &kind = winogradOf(op.getFmr());
  d.emit([to = emitDestination(d, op, op.getOutputMutable()), from = d.reg(op.getValue()),
          transform = Transform(d, kind.output, op.getType().getElementType()), &kind](Frame &f) {
    const View &value = f.view(from);
    auto step = int64_t(kind.output.rows.size());
    Extents sizes = value.sizes;
    double scale = 1;
    for (size_t i : {0, 1}) {
      scale *= sizes[i] == 1 ? 1 : kind.outputScale;
      sizes[i] = sizes[i] == 1 ? 1 : step;
    }
    View tiles = tilesOf(f.machine, f.view(to), sizes, step);
    copyView(f, tiles,
             scale == 1 ? transform.apply(f, value, tiles)
                        : transform.scaleAndAdd(f, scale, f.copyOf(transform.apply(f, value)),
                                                f.copyOf(tiles)));
  });
}

void addLinalgCompositeOps(OpTable &table) {
  table.addAll(decodeSoftmax, decodeFilterTransform, decodeInputTransform, decodeOutputTransform);
}

} // namespace lockstep::interp
