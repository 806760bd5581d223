#include "golden/rounding/Contractions.h"

#include "golden/Elements.h"
#include "golden/HostCalls.h"
#include "golden/rounding/Precision.h"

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

/// Copies a panel with a row for each of `outer`, so that a convolution is a product too.
static void gather(const Numbers &from, size_t operand, const Offsets &base,
                   ArrayRef<Offsets> outer, ArrayRef<Offsets> depth, Numbers &panel) {
  panel.resize(outer.size() * depth.size());
  double *next = panel.data();
  for (const Offsets &row : outer)
    for (const Offsets &step : depth)
      *next++ = from[base[operand] + row[operand] + step[operand]];
}

static void accumulate(const Contraction &nest, const Numbers &a, const Numbers &b, Numbers &c) {
  constexpr size_t panelElements = 1 << 21;
  constexpr size_t mostPanelRows = 2048;
  std::vector<Offsets> allRows = pointsOf(nest.rows);
  std::vector<Offsets> allColumns = pointsOf(nest.columns);
  std::vector<Offsets> depth = pointsOf(nest.depth);
  size_t block = std::clamp<size_t>(panelElements / depth.size(), 1, mostPanelRows);
  Numbers left;
  Numbers right;
  Numbers products;
  for (const Offsets &base : pointsOf(nest.batch, nest.start)) {
    for (size_t row = 0; row < allRows.size(); row += block) {
      ArrayRef<Offsets> rows = ArrayRef(allRows).drop_front(row).take_front(block);
      gather(a, 0, base, rows, depth, left);
      for (size_t column = 0; column < allColumns.size(); column += block) {
        ArrayRef<Offsets> columns = ArrayRef(allColumns).drop_front(column).take_front(block);
        gather(b, 1, base, columns, depth, right);
        products.resize(rows.size() * columns.size());
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows.size(), columns.size(),
                    depth.size(), 1, left.data(), depth.size(), right.data(), depth.size(), 0,
                    products.data(), columns.size());
        const double *next = products.data();
        for (const Offsets &m : rows)
          for (const Offsets &n : columns)
            c[base[2] + m[2] + n[2]] += *next++;
      }
    }
  }
}

static Numbers squared(Numbers numbers) {
  for (double &number : numbers)
    number *= number;
  return numbers;
}

static bool areWhole(const Numbers &numbers) {
  return llvm::all_of(numbers, [](double number) { return number == std::floor(number); });
}

/// `sums` came from `a`, `b` and `first`.
static void addError(const Contraction &nest, const Numbers &a, const Numbers &b,
                     const Numbers &first, const Noise &noise, Numbers &sums) {
  Numbers squares(sums.size());
  accumulate(nest, squared(a), squared(b), squares);
  double terms = 1;
  for (const Loop &loop : nest.depth)
    terms *= static_cast<double>(loop.extent);
  bool whole = areWhole(a) && areWhole(b) && areWhole(first);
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

void offloadContractions(ModuleOp module, const std::optional<Noise> &noise,
                         InterpreterOptions &options) {
  module.getContext()->loadDialect<bufferization::BufferizationDialect, memref::MemRefDialect>();
  std::mt19937_64 seeds(noise ? ~noise->seed : 0);
  module.walk([&](linalg::LinalgOp op) {
    std::optional<Contraction> nest = matchContraction(op);
    if (!nest)
      return;
    auto compute = [nest = *nest, noise, seed = seeds()](
                       ArrayRef<Tensor> operands) -> llvm::Expected<std::vector<Tensor>> {
      Numbers a = numbersOf(operands[0]);
      Numbers b = numbersOf(operands[1]);
      Numbers sums = numbersOf(operands[2]);
      accumulate(nest, a, b, sums);
      if (noise)
        addError(nest, a, b, numbersOf(operands[2]), {.gain = noise->gain, .seed = seed}, sums);
      return std::vector{tensorOf(operands[2].type(), sums)};
    };
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    Value output = op->getOperand(2);
    auto shaped = cast<ShapedType>(output.getType());
    Type type = RankedTensorType::get(shaped.getShape(), shaped.getElementType());
    Value sums = callHost(builder, op->getOperands(), type, compute, options).front();
    if (isa<MemRefType>(shaped)) {
      Value buffer = bufferization::ToBufferOp::create(
          builder, MemRefType::get(shaped.getShape(), shaped.getElementType()), sums,
          /*read_only=*/true);
      memref::CopyOp::create(builder, buffer, output);
    } else {
      op->getResult(0).replaceAllUsesWith(sums);
    }
    op.erase();
  });
}

} // namespace lockstep
