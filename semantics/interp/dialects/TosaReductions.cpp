// The TOSA ops that combine many elements into each of their own: convolutions, pools, matmul and
// reductions. Terms are taken in the specification's order, a row of channels at a time.
#include "semantics/interp/dialects/Tosa.h"

using namespace mlir;
using namespace mlir::tosa;

namespace lockstep::interp {

namespace {

/// A row-major array that is updated in place, a row at a time.
class Accumulator {
public:
  Accumulator(const Algebra &a, Array start, const std::optional<Arithmetic> &operation)
      : a(a), sums(std::move(start)), operation(operation.value_or(Arithmetic())) {
    if (!operation)
      a.f.machine.fail(ProblemKind::Unsupported, "the interpreter cannot accumulate in this type");
    if (!a.failed())
      marks.resize(sums.buffer->size());
  }

  /// Applies the operation to `terms` and then `count` sums, from element `at` on.
  void update(int64_t at, std::array<Lanes, 3> terms, int64_t count) {
    at *= sums.elementBytes;
    Lanes to{sums.buffer->lanes().data + at, marks.data() + at};
    terms[operation.arity - 1] = {to.data, isMarked ? to.marks : nullptr};
    isMarked |= operation.apply(a.f.machine, to, terms, count);
  }

  Array finish() {
    if (isMarked && !a.failed())
      sums.buffer->write(0, {sums.buffer->lanes().data, marks.data()}, sums.buffer->size());
    return sums;
  }

private:
  const Algebra &a;
  Array sums;
  Arithmetic operation;
  std::vector<Mark> marks;
  bool isMarked = false;
};

/// How a kernel slides over the spatial axes of a batch of images with their channels last.
struct Sliding {
  Extents input, kernel, output;
  ArrayRef<int64_t> pad, stride, dilation;
  bool isTransposed = false;

  /// Where tap `tap` of output position `at` reads along `axis`, if that is in the input.
  std::optional<int64_t> source(size_t axis, int64_t at, int64_t tap) const {
    int64_t position = 0;
    if (isTransposed) {
      int64_t spread = at - pad[2 * axis] - tap;
      position = spread % stride[axis] == 0 ? spread / stride[axis] : -1;
    } else {
      position = at * stride[axis] - pad[2 * axis] + tap * (dilation.empty() ? 1 : dilation[axis]);
    }
    return position >= 0 && position < input[axis] ? std::optional(position) : std::nullopt;
  }

  /// Settles `input` and `output`, and gives the result's shape.
  Extents fit(const Algebra &a, const Array &x, int64_t channels) {
    input.assign(x.sizes.begin() + 1, x.sizes.end() - 1);
    for (size_t i = 0; i < input.size(); ++i) {
      int64_t padding = pad[2 * i] + pad[2 * i + 1];
      int64_t span = (kernel[i] - 1) * (dilation.empty() ? 1 : dilation[i]) + 1;
      int64_t step = a.require(stride[i] > 0, "a stride is not positive") ? stride[i] : 1;
      output.push_back(isTransposed ? (input[i] - 1) * step + padding + span
                                    : (input[i] + padding - span) / step + 1);
    }
    Extents sizes = output;
    sizes.insert(sizes.begin(), x.sizes[0]);
    sizes.push_back(channels);
    return sizes;
  }

  /// Calls `visit(to, from, tap)` with pixels and taps numbered in row-major order. Taps in the
  /// padding are left out. Each call counts as `work` steps.
  void forEachTap(const Algebra &a, int64_t batch, int64_t work,
                  function_ref<void(int64_t, int64_t, int64_t)> visit) const {
    int64_t pixels = elementCount(output);
    int64_t taps = elementCount(kernel);
    Extents at(output.size(), 0);
    Extents tap(kernel.size(), 0);
    for (int64_t to = 0; to < batch * pixels && !a.failed(); ++to, advance(at, output)) {
      for (int64_t number = 0; number < taps && a.f.machine.spend(work);
           ++number, advance(tap, kernel)) {
        std::optional<int64_t> from = to / pixels;
        for (size_t axis = 0; from && axis < at.size(); ++axis) {
          std::optional<int64_t> position = source(axis, at[axis], tap[axis]);
          from = position ? std::optional(*from * input[axis] + *position) : std::nullopt;
        }
        if (from)
          visit(to, *from, number);
      }
    }
  }
};

} // namespace

static Lanes lanesAt(const Array &x, int64_t element) {
  return x.buffer->lanes() + element * x.elementBytes;
}

/// `x` in the accumulator's type, less its zero point, in row-major order.
static Array centre(const Algebra &a, const Array &x, Value zeroPoint, Type accumulator) {
  Array wide = a.convert(x, accumulator);
  return x.isFloat() ? a.rowMajor(wide) : a.subtract(wide, a.convert(a[zeroPoint], accumulator));
}

template <typename Op>
static Array addBias(const Algebra &a, Op op, const Array &sums) {
  Type element = resultElement(op);
  return a.add(a.convert(sums, element), a.convert(a[op.getBias()], element));
}

template <typename Op>
static Array convolve(const Algebra &a, Op op) {
  Type type = op.getAccType();
  Array x = centre(a, a[op.getInput()], op.getInputZp(), type);
  Array filter = a[op.getWeight()];
  auto order = llvm::to_vector(llvm::seq<int32_t>(1, int32_t(filter.sizes.size())));
  order.push_back(0); // Output channels last.
  Array weights = centre(a, filter.permuted(order), op.getWeightZp(), type);
  int64_t depth = filter.sizes.back();
  int64_t channels = filter.sizes.front();
  a.require(x.sizes.back() == depth, "the input and the weights differ in their channels");

  Sliding sliding{.kernel = Extents(ArrayRef(filter.sizes).drop_front().drop_back()),
                  .stride = op.getStride()};
  if constexpr (std::is_same_v<Op, TransposeConv2DOp>) {
    sliding.pad = op.getOutPad();
    sliding.isTransposed = true;
  } else {
    sliding.pad = op.getPad();
    sliding.dilation = op.getDilation();
  }
  Accumulator sums(a, a.zeros(sliding.fit(a, x, channels), type),
                   Arithmetic::multiplyThenAdd(Format::of(type), true));
  sliding.forEachTap(a, x.sizes[0], 2 * depth * channels,
                     [&](int64_t to, int64_t from, int64_t tap) {
                       for (int64_t c = 0; c < depth; ++c)
                         sums.update(to * channels,
                                     {lanesAt(x, from * depth + c),
                                      lanesAt(weights, (tap * depth + c) * channels)},
                                     channels);
                     });
  return addBias(a, op, sums.finish());
}

static Array convolveDepthwise(const Algebra &a, DepthwiseConv2DOp op) {
  Type type = op.getAccType();
  Array x = centre(a, a[op.getInput()], op.getInputZp(), type);
  Array weights = centre(a, a[op.getWeight()], op.getWeightZp(), type);
  int64_t channels = weights.sizes[2] * weights.sizes[3];
  // Each input channel feeds several of the output.
  Array repeated = a.rowMajor(
      a.broadcast(x.reshaped({elementCount(ArrayRef(x.sizes).drop_back()), x.sizes[3], 1}),
                  {elementCount(ArrayRef(x.sizes).drop_back()), x.sizes[3], weights.sizes[3]}));
  a.require(x.sizes[3] == weights.sizes[2], "the input and the weights differ in their channels");
  Sliding sliding{.kernel = {weights.sizes[0], weights.sizes[1]},
                  .pad = op.getPad(),
                  .stride = op.getStride(),
                  .dilation = op.getDilation()};
  Accumulator sums(a, a.zeros(sliding.fit(a, x, channels), type),
                   Arithmetic::multiplyThenAdd(Format::of(type), false));
  sliding.forEachTap(a, x.sizes[0], 2 * channels, [&](int64_t to, int64_t from, int64_t tap) {
    sums.update(to * channels,
                {lanesAt(repeated, from * channels), lanesAt(weights, tap * channels)}, channels);
  });
  return addBias(a, op, sums.finish());
}

static Array matmul(const Algebra &a, MatMulOp op) {
  Type type = resultElement(op);
  Array x = centre(a, a[op.getA()], op.getAZp(), type);
  Array y = centre(a, a[op.getB()], op.getBZp(), type);
  int64_t rows = x.sizes[1];
  int64_t depth = x.sizes[2];
  int64_t columns = y.sizes[2];
  checkShape(a.f.machine, y.sizes, {x.sizes[0], depth, columns});
  Accumulator sums(a, a.zeros({x.sizes[0], rows, columns}, type),
                   Arithmetic::multiplyThenAdd(Format::of(type), true));
  for (int64_t row = 0;
       row < x.sizes[0] * rows && !a.failed() && a.f.machine.spend(2 * depth * columns); ++row)
    for (int64_t k = 0; k < depth; ++k)
      sums.update(row * columns,
                  {lanesAt(x, row * depth + k), lanesAt(y, (row / rows * depth + k) * columns)},
                  columns);
  return sums.finish();
}

/// Combines each window of the row-major `x` with `start`, by the operation called `name`.
template <typename Op>
static Array pool(const Algebra &a, Op op, const Array &x, StringRef name, const Array &start) {
  Sliding sliding{.kernel = Extents(op.getKernel()), .pad = op.getPad(), .stride = op.getStride()};
  int64_t channels = x.sizes[3];
  Array first = a.zeros(sliding.fit(a, x, channels), x.element);
  a.copy(first, a.broadcast(start, first.sizes));
  Format format = Format::of(x.element);
  Accumulator sums(a, std::move(first), Arithmetic::find(name, format, {format, format}));
  sliding.forEachTap(a, x.sizes[0], channels, [&](int64_t to, int64_t from, int64_t) {
    sums.update(to * channels, {lanesAt(x, from * channels)}, channels);
  });
  return sums.finish();
}

static Array maxPool(const Algebra &a, MaxPool2dOp op) {
  Array x = a[op.getInput()];
  bool ignoresNan = op.getNanMode() == NanPropagationMode::IGNORE;
  Array start = x.isFloat()
                    ? a.constant(FloatAttr::get(x.element, ignoresNan ? NAN : -HUGE_VAL), x.element)
                : x.element.isUnsignedInteger()
                    ? a.number(0, x.element)
                    : a.number(llvm::minIntN(x.element.getIntOrFloatBitWidth()), x.element);
  return pool(a, op, x, extremumName(x.element, true, op.getNanMode()), start);
}

static Array averagePool(const Algebra &a, AvgPool2dOp op) {
  Array x = centre(a, a[op.getInput()], op.getInputZp(), op.getAccType());
  Array sums = pool(a, op, x, x.isFloat() ? "addf" : "addi", a.number(0, x.element));
  Type wide = a.integer(64);
  auto n = [&](int64_t value) { return a.number(value, wide); };
  Array counts =
      pool(a, op, a.rowMajor(a.broadcast(n(1), {1, x.sizes[1], x.sizes[2], 1})), "addi", n(0));
  if (x.isFloat())
    return a.convert(a.compute("divf", {sums, a.convert(counts, x.element)}), resultElement(op));
  // The specification's `reciprocal_scale`.
  Array bits = a.subtract(n(64), a.compute("ctlz", a.subtract(counts, n(1))));
  Array multiplier = a.compute("divsi", {a.compute("shli", {n((1 << 30) + 1), bits}), counts});
  Array mean = a.scale(sums, multiplier, a.add(bits, n(30)), false);
  return a.clip(a.add(mean, a.convert(a[op.getOutputZp()], wide)), resultElement(op));
}

/// Combines the slices along `axis`, from first to last. The axis stays, with one element.
static Array fold(const Algebra &a, const Array &x, size_t axis, StringRef name) {
  a.require(x.sizes[axis] > 0, "the axis to reduce is empty");
  Array result = x.part(axis, 0);
  for (int64_t i = 1; i < x.sizes[axis] && !a.failed(); ++i)
    result = a.compute(name, {result, x.part(axis, i)});
  return result;
}

static Array reduceSum(const Algebra &a, ReduceSumOp op) {
  Array x = a[op.getInput()];
  Type type = x.element.isBF16() ? Float32Type::get(op.getContext()) : x.element;
  Array sum = fold(a, a.convert(x, type), op.getAxis(), x.isFloat() ? "addf" : "addi");
  // The sum starts from +0, which shows only if every term is -0.
  return a.convert(a.add(sum, a.number(0, type)), x.element);
}

static Array reduceProduct(const Algebra &a, ReduceProductOp op) {
  Array x = a[op.getInput()];
  return fold(a, x, op.getAxis(), x.isFloat() ? "mulf" : "muli");
}

template <typename Op>
static Array reduceLogically(const Algebra &a, Op op) {
  return fold(a, a[op.getInput()], op.getAxis(), std::is_same_v<Op, ReduceAllOp> ? "andi" : "ori");
}

template <typename Op>
static Array reduceToExtremum(const Algebra &a, Op op) {
  Array x = a[op.getInput()];
  return fold(a, x, op.getAxis(),
              extremumName(x.element, std::is_same_v<Op, ReduceMaxOp>, op.getNanMode()));
}

static Array argmax(const Algebra &a, ArgMaxOp op) {
  Array x = a[op.getInput()];
  size_t axis = op.getAxis();
  Array best = fold(a, x, axis, extremumName(x.element, true, op.getNanMode()));
  Array wins = a.compare(x, Equal, best);
  if (x.isFloat()) {
    auto isNan = [&](const Array &y) { return a.compare(y, Unordered, y); };
    wins = a.select(isNan(best), isNan(x), wins);
  }
  Extents along(x.sizes.size(), 1);
  along[axis] = x.sizes[axis];
  Array positions = a.list(llvm::to_vector(llvm::seq(along[axis]))).reshaped(along);
  Array first = a.rowMajor(
      fold(a, a.select(wins, positions, a.number(INT64_MAX, positions.element)), axis, "minsi"));
  Extents sizes = x.sizes;
  sizes.erase(sizes.begin() + axis);
  return a.convert(first, resultElement(op)).reshaped(sizes);
}

void addTosaReductionOps(OpTable &table) {
  addTosaRules(table, convolve<Conv2DOp>, convolve<Conv3DOp>, convolve<TransposeConv2DOp>,
               convolveDepthwise, matmul, maxPool, averagePool, reduceSum, reduceProduct,
               reduceLogically<ReduceAllOp>, reduceLogically<ReduceAnyOp>,
               reduceToExtremum<ReduceMaxOp>, reduceToExtremum<ReduceMinOp>, argmax);
}

} // namespace lockstep::interp
