#include "golden/rounding/Contractions.h"

#include "golden/Elements.h"
#include "golden/HostCalls.h"
#include "golden/rounding/Precision.h"
#include "semantics/ir/Weights.h"

#include "mlir/IR/AffineExprVisitor.h"

#include <cblas.h>
#include <random>

using namespace mlir;

namespace lockstep {

namespace {

/// The two factors, then the sum.
constexpr size_t operandCount = 3;
using Offsets = std::array<int64_t, operandCount>;
using Numbers = std::vector<double>;

struct Loop {
  int64_t extent = 0;
  Offsets strides{};
};

/// A loop nest `c += a * b` as a batch of matrix products.
struct Contraction {
  Offsets start{};
  std::vector<Loop> batch, rows, columns, depth;
  Precision product, sum;
};

} // namespace

/// The precision of the products, if the body adds the product of its inputs to its output.
static std::optional<Precision> matchBody(Block &body) {
  auto beforeExtension = [](Value value) {
    auto extension = value.getDefiningOp<arith::ExtFOp>();
    return extension ? extension.getIn() : value;
  };
  Operation *last = body.getTerminator()->getOperand(0).getDefiningOp();
  Value sum = body.getArgument(2);
  Operation *product = nullptr;
  if (auto add = dyn_cast_or_null<arith::AddFOp>(last);
      add && llvm::is_contained(add.getOperands(), sum))
    product = beforeExtension(add.getLhs() == sum ? add.getRhs() : add.getLhs())
                  .getDefiningOp<arith::MulFOp>();
  else if (auto fused = dyn_cast_or_null<math::FmaOp>(last); fused && fused.getC() == sum)
    product = fused;
  if (!product)
    return std::nullopt;
  std::array factors = {beforeExtension(product->getOperand(0)),
                        beforeExtension(product->getOperand(1))};
  if (!llvm::is_contained(factors, body.getArgument(0)) ||
      !llvm::is_contained(factors, body.getArgument(1)))
    return std::nullopt;
  return Precision::of(product->getResult(0).getType());
}

/// Adds each loop's stride through the operand, and its first offset. False if it is not linear.
static bool addStrides(AffineMap map, ArrayRef<int64_t> shape, size_t operand,
                       MutableArrayRef<Loop> loops, Offsets &start) {
  if (llvm::is_contained(shape, 0) || map.getNumSymbols() > 0)
    return false;
  for (auto [index, extent, stride] : llvm::zip(map.getResults(), shape, computeStrides(shape))) {
    SimpleAffineExprFlattener flattener(map.getNumDims(), 0);
    if (failed(flattener.walkPostOrder(index)) || flattener.numLocals > 0)
      return false;
    ArrayRef<int64_t> coefficients = flattener.operandExprStack.back();
    int64_t least = coefficients.back();
    int64_t most = least;
    start[operand] += least * stride;
    for (auto [loop, coefficient] : llvm::zip(loops, coefficients)) {
      loop.strides[operand] += coefficient * stride;
      (coefficient < 0 ? least : most) += coefficient * (loop.extent - 1);
    }
    if (least < 0 || most >= extent)
      return false;
  }
  return true;
}

static std::optional<Contraction> matchContraction(linalg::LinalgOp op) {
  auto isStaticArray = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && shaped.hasStaticShape() && isa<FloatType>(shaped.getElementType());
  };
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 || op.getNumReductionLoops() == 0 ||
      op.getBlock()->getNumArguments() != operandCount ||
      !llvm::all_of(op->getOperandTypes(), isStaticArray) ||
      !op.getIndexingMapsArray().back().isProjectedPermutation())
    return std::nullopt;
  std::optional<Precision> product = matchBody(*op.getBlock());
  if (!product)
    return std::nullopt;

  Contraction contraction{.product = *product, .sum = Precision::of(op->getOperand(2).getType())};
  auto loops =
      llvm::map_to_vector(op.getStaticLoopRanges(), [](int64_t extent) { return Loop{extent}; });
  for (OpOperand &operand : op->getOpOperands())
    if (!addStrides(op.getMatchingIndexingMap(&operand), op.getShape(&operand),
                    operand.getOperandNumber(), loops, contraction.start))
      return std::nullopt;
  for (const Loop &loop : loops) {
    auto [a, b, c] = loop.strides;
    if (c == 0)
      contraction.depth.push_back(loop);
    else if (a != 0 && b != 0)
      contraction.batch.push_back(loop);
    else
      (b == 0 ? contraction.rows : contraction.columns).push_back(loop);
  }
  return contraction;
}

static bool areWhole(const Numbers &numbers) {
  return llvm::all_of(numbers, [](double number) { return number == std::floor(number); });
}

static std::vector<Offsets> pointsOf(ArrayRef<Loop> loops, const Offsets &start = {}) {
  std::vector<Offsets> points = {start};
  for (const Loop &loop : loops) {
    std::vector<Offsets> finer;
    for (Offsets point : points) {
      for (int64_t step = 0; step < loop.extent; ++step) {
        finer.push_back(point);
        llvm::transform(llvm::seq(operandCount), point.begin(),
                        [&](size_t at) { return point[at] + loop.strides[at]; });
      }
    }
    points = std::move(finer);
  }
  return points;
}

namespace {

/// One of the two factors, read where it lies.
class Factor {
public:
  Factor(size_t operand, Type element, const void *data)
      : operand(operand), element(element), data(data) {}
  Factor(size_t operand, const Tensor &tensor)
      : Factor(operand, tensor.elementType(), tensor.bytes().data()) {
    if (!readsInPlace(element)) {
      converted = numbersOf(tensor);
      element = Float64Type::get(element.getContext());
      data = converted.data();
    }
  }
  static bool readsInPlace(Type element) {
    return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element);
  }

  /// Copies a panel with a row for each of `outer`, so that a convolution is a product too. It is
  /// transposed where that reads memory in order.
  void gather(const Offsets &base, ArrayRef<Offsets> outer, ArrayRef<Offsets> depth) {
    auto strideOf = [&](ArrayRef<Offsets> points) {
      return points.size() < 2 ? INT64_MAX : std::abs(points[1][operand] - points[0][operand]);
    };
    isTransposed = strideOf(outer) < strideOf(depth);
    if (isTransposed)
      std::swap(outer, depth);
    steps.clear();
    for (const Offsets &step : depth)
      steps.push_back(base[operand] + step[operand]);
    panel.resize(outer.size() * steps.size());
    if (element.isF64())
      copy(outer, [from = static_cast<const double *>(data)](int64_t at) { return from[at]; });
    else if (element.isF32())
      copy(outer, [from = static_cast<const float *>(data)](int64_t at) { return from[at]; });
    else
      copy(outer, [from = static_cast<const uint16_t *>(data),
                   values = valuesOfHalfFloat(element)](int64_t at) { return values[from[at]]; });
    isWhole = isWhole && areWhole(panel);
  }

  void square() {
    squares.resize(panel.size());
    llvm::transform(panel, squares.begin(), [](double number) { return number * number; });
  }
  int rowLength() const { return static_cast<int>(steps.size()); }

  Numbers panel, squares;
  bool isTransposed = false;
  bool isWhole = true; ///< Of all that was gathered.

private:
  template <typename Read>
  void copy(ArrayRef<Offsets> rows, Read read) {
    double *next = panel.data();
    for (const Offsets &row : rows)
      for (int64_t start = row[operand]; int64_t step : steps)
        *next++ = read(start + step);
  }

  size_t operand;
  Type element;
  const void *data;
  Numbers converted;
  std::vector<int64_t> steps;
};

} // namespace

/// Adds the products to `sums`, and their squares to `squares` if that is given.
static void accumulate(const Contraction &nest, Factor &a, Factor &b, Numbers &sums,
                       Numbers *squares) {
  constexpr size_t panelElements = 1 << 21;
  constexpr size_t mostPanelRows = 2048;
  constexpr size_t mostPanelColumns = 64;
  std::vector<Offsets> allRows = pointsOf(nest.rows);
  std::vector<Offsets> allColumns = pointsOf(nest.columns);
  std::vector<Offsets> depth = pointsOf(nest.depth);
  size_t height = std::clamp<size_t>(panelElements / depth.size(), 1, mostPanelRows);
  // With few rows, a panel of columns is used briefly and had best stay in the cache.
  size_t width = std::min(height, std::max(allRows.size(), mostPanelColumns));
  Numbers products;
  for (const Offsets &base : pointsOf(nest.batch, nest.start)) {
    for (size_t row = 0; row < allRows.size(); row += height) {
      ArrayRef<Offsets> rows = ArrayRef(allRows).drop_front(row).take_front(height);
      a.gather(base, rows, depth);
      if (squares)
        a.square();
      for (size_t column = 0; column < allColumns.size(); column += width) {
        ArrayRef<Offsets> columns = ArrayRef(allColumns).drop_front(column).take_front(width);
        auto multiply = [&](const Numbers &left, const Numbers &right, Numbers &into) {
          products.resize(rows.size() * columns.size());
          cblas_dgemm(CblasRowMajor, a.isTransposed ? CblasTrans : CblasNoTrans,
                      b.isTransposed ? CblasNoTrans : CblasTrans, rows.size(), columns.size(),
                      depth.size(), 1, left.data(), a.rowLength(), right.data(), b.rowLength(), 0,
                      products.data(), columns.size());
          const double *next = products.data();
          for (const Offsets &m : rows)
            for (const Offsets &n : columns)
              into[base[2] + m[2] + n[2]] += *next++;
        };
        b.gather(base, columns, depth);
        multiply(a.panel, b.panel, sums);
        if (squares) {
          b.square();
          multiply(a.squares, b.squares, *squares);
        }
      }
    }
  }
}

/// `sums` began as `first`. `whole` tells whether every factor was an integer.
static void addError(const Contraction &nest, bool whole, const Numbers &first,
                     const Numbers &squares, const Noise &noise, Numbers &sums) {
  double terms = 1;
  for (const Loop &loop : nest.depth)
    terms *= static_cast<double>(loop.extent);
  whole = whole && areWhole(first);
  double integers = std::min(nest.product.integers, nest.sum.integers);

  std::mt19937_64 random(noise.seed);
  for (auto [sum, start, square] : llvm::zip(sums, first, squares)) {
    double magnitude = std::abs(start) + std::min(square, std::sqrt(terms * square));
    if (square == 0 || (whole && magnitude <= integers))
      continue;
    // Each addition rounds a partial sum, which wanders from `start` to `sum`.
    double partials =
        terms * ((((sum * sum) + (start * start) + std::abs(sum * start)) / 3) + (square / 6));
    double reach = std::hypot(nest.sum.unit * std::sqrt(partials + (sum * sum)),
                              nest.product.unit * std::sqrt(square)) +
                   (std::sqrt(terms) * nest.product.smallest);
    double moved =
        sum + (noise.gain * reach * static_cast<double>(static_cast<int64_t>(random())) * 0x1p-63);
    sum = std::isfinite(moved) ? moved : sum;
  }
}

/// The constant that `factor` is, perhaps widened or reshaped, if its data can be read in place.
static DenseResourceElementsAttr resourceBehind(Value factor) {
  while (isa_and_nonnull<arith::ExtFOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp>(
      factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  DenseResourceElementsAttr resource;
  if (!matchPattern(factor, m_Constant(&resource)) ||
      !Factor::readsInPlace(resource.getElementType()))
    return nullptr;
  int64_t width = elementBytes(resource.getElementType());
  ArrayRef<char> data = dataOf(resource);
  bool isSound = std::ssize(data) == resource.getNumElements() * width &&
                 llvm::isAddrAligned(llvm::Align(width), data.data());
  return isSound ? resource : nullptr;
}

static void eraseIfUnused(Value value) {
  for (Operation *op = value.getDefiningOp();
       op && op->getNumOperands() == 1 && isOpTriviallyDead(op);)
    std::exchange(op, op->getOperand(0).getDefiningOp())->erase();
}

void offloadContractions(ModuleOp module, const std::optional<Noise> &noise,
                         InterpreterOptions &options) {
  module.getContext()->loadDialect<bufferization::BufferizationDialect, memref::MemRefDialect>();
  std::mt19937_64 seeds(noise ? ~noise->seed : 0);
  module.walk([&](linalg::LinalgOp op) {
    std::optional<Contraction> nest = matchContraction(op);
    if (!nest)
      return;
    // Weights do not go through the call, which would copy them.
    std::array weights = {resourceBehind(op->getOperand(0)), resourceBehind(op->getOperand(1))};
    SmallVector<Value> passed;
    Value bypassed;
    for (auto [position, operand] : llvm::enumerate(op->getOperands())) {
      if (position < weights.size() && weights[position])
        bypassed = operand;
      else
        passed.push_back(operand);
    }
    auto compute = [nest = *nest, weights, noise, seed = seeds()](
                       ArrayRef<Tensor> operands) -> llvm::Expected<std::vector<Tensor>> {
      auto factor = [&, next = operands.begin()](size_t operand) mutable {
        DenseResourceElementsAttr weight = weights[operand];
        return weight ? Factor(operand, weight.getElementType(), dataOf(weight).data())
                      : Factor(operand, *next++);
      };
      Factor a = factor(0);
      Factor b = factor(1);
      Numbers first = numbersOf(operands.back());
      Numbers sums = first;
      Numbers squares(noise ? sums.size() : 0);
      accumulate(nest, a, b, sums, noise ? &squares : nullptr);
      if (noise)
        addError(nest, a.isWhole && b.isWhole, first, squares, {.gain = noise->gain, .seed = seed},
                 sums);
      return std::vector{tensorOf(operands.back().type(), sums)};
    };
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    Value output = op->getOperand(2);
    auto shaped = cast<ShapedType>(output.getType());
    Type type = RankedTensorType::get(shaped.getShape(), shaped.getElementType());
    Value sums = callHost(builder, passed, type, compute, options).front();
    if (isa<MemRefType>(shaped)) {
      Value buffer = bufferization::ToBufferOp::create(
          builder, MemRefType::get(shaped.getShape(), shaped.getElementType()), sums,
          /*read_only=*/true);
      memref::CopyOp::create(builder, buffer, output);
    } else {
      op->getResult(0).replaceAllUsesWith(sums);
    }
    op.erase();
    if (bypassed)
      eraseIfUnused(bypassed);
  });
}

} // namespace lockstep
