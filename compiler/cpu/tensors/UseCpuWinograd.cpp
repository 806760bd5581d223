// A transform is one op whose body has every point of a tile, and gives the one that its loops
// name. Its kernel unrolls those loops, so that the points share their work.
#include "compiler/cpu/Passes.h"
#include "compiler/cpu/kernels/Schedule.h"
#include "compiler/cpu/tensors/Layouts.h"
#include "compiler/groups/Winograd.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using llvm::divideCeilSigned;

namespace lockstep::cpu {

#define GEN_PASS_DEF_USEBYTEWINOGRAD
#define GEN_PASS_DEF_USECPUWINOGRAD
#include "compiler/cpu/Passes.h.inc"

using Matrix = WinogradForm::Matrix;

/// Applies the matrix to the columns of a square, and then to its rows. `combine` gives one row of
/// the matrix times a vector.
template <typename T, typename Combine>
static SmallVector<T, 36> applyTwice(const Matrix &matrix, ArrayRef<T> square, Combine combine) {
  size_t side = matrix.front().size();
  SmallVector<T, 36> result;
  for (const std::vector<int> &outer : matrix) {
    SmallVector<T, 6> row;
    for (size_t column : llvm::seq(side))
      row.push_back(combine(outer, llvm::map_to_vector<6>(llvm::seq(side), [&](size_t line) {
                              return square[line * side + column];
                            })));
    for (const std::vector<int> &inner : matrix)
      result.push_back(combine(inner, row));
  }
  return result;
}

namespace {

class Rewriter {
public:
  Rewriter(const Group &group, const Convolution &convolution, int64_t tile, bool fuses)
      : group(group), op(group.root), convolution(convolution), builder(op.getLoc(), op),
        form(WinogradForm::of(tile)), element(group.starts[0].element), fuses(fuses),
        product(ByteProduct::of(group)), factor(product ? builder.getI16Type() : element),
        batch(convolution.batch ? extentOf(*convolution.batch) : 1),
        channels(extentOf(convolution.channels)), filters(extentOf(convolution.filters)),
        down(divideCeilSigned(extentOf(convolution.windows[0].output), tile)),
        across(divideCeilSigned(extentOf(convolution.windows[1].output), tile)) {}

  /// An estimate, in which weights come from memory.
  double cycles(int64_t lanes) const {
    int64_t points = form.patch() * form.patch();
    auto tiles = static_cast<double>(batch * down * across);
    // Of a point of a transform, with its trip through the caches; and of one that is gathered.
    constexpr double perPoint = 7;
    double transforms = tiles * points * perPoint *
                        (divideCeilSigned(channels, lanes) + divideCeilSigned(filters, lanes));
    if (!ConstantTable::of(group.inputs[convolution.weights], group.loops))
      transforms += static_cast<double>(channels) * filters * (9 + points * perPoint / lanes);
    return productCycles(tiles, points, lanes) + transforms;
  }

  double directCycles(int64_t lanes) const {
    return productCycles(static_cast<double>(group.countOf(group.parallel)) / filters, 9, lanes);
  }

  void replace() {
    Value weights = transformFilters();
    Value products = multiply(transformPatches(), weights);
    op.getResult(0).replaceAllUsesWith(addToStart(transformProducts(products)));
    op.erase();
  }

private:
  int64_t extentOf(unsigned loop) const { return group.loops.extents[loop]; }
  AffineExpr loop(unsigned number) { return builder.getAffineDimExpr(number); }
  AffineExpr fixed(int64_t value) { return builder.getAffineConstantExpr(value); }

  double productCycles(double rows, int64_t points, int64_t lanes) const {
    constexpr double bytesPerCycle = 6;
    double weights = static_cast<double>(points) * channels * llvm::alignTo(filters, lanes);
    return std::max(rows * weights / (2 * lanes), weights * elementBytes(factor) / bytesPerCycle);
  }

  /// The map of one of the convolution's operands, with these in the place of its loops.
  AffineMap mapOf(unsigned operand, unsigned loops,
                  ArrayRef<std::pair<unsigned, AffineExpr>> given) {
    Indices point = group.origin();
    for (auto [own, index] : given)
      if (own < point.size())
        point[own] = index;
    return op.getIndexingMapsArray()[operand].replaceDimsAndSymbols(point, {}, loops, 0);
  }

  Value combine(ImplicitLocOpBuilder &body, ArrayRef<int> row, ArrayRef<Value> values,
                double scale) const {
    auto factorOf = [&](size_t at) -> Value {
      return arith::ConstantOp::create(body, body.getFloatAttr(element, row[at] / scale));
    };
    // Starting from a term that needs no product saves one.
    const int *unit = llvm::find(row, scale);
    size_t first =
        (unit != row.end() ? unit : llvm::find_if(row, [](int entry) { return entry != 0; })) -
        row.begin();
    Value sum = row[first] == scale ? values[first]
                                    : arith::MulFOp::create(body, factorOf(first), values[first]);
    for (auto [at, entry] : llvm::enumerate(row)) {
      if (entry == 0 || at == first)
        continue;
      if (product)
        sum = entry > 0 ? arith::AddIOp::create(body, sum, values[at]).getResult()
                        : arith::SubIOp::create(body, sum, values[at]);
      else if (entry == scale)
        sum = arith::AddFOp::create(body, sum, values[at]);
      else if (entry == -scale)
        sum = arith::SubFOp::create(body, sum, values[at]);
      else if (fuses)
        sum = math::FmaOp::create(body, factorOf(at), values[at], sum);
      else
        sum =
            arith::AddFOp::create(body, sum, arith::MulFOp::create(body, factorOf(at), values[at]));
    }
    return sum;
  }

  static Value chooseBy(ImplicitLocOpBuilder &body, unsigned loop, ArrayRef<Value> values) {
    Value counter = linalg::IndexOp::create(body, loop);
    Value chosen = values.front();
    for (int64_t at : llvm::seq<int64_t>(1, std::ssize(values))) {
      Value number = arith::ConstantIndexOp::create(body, at);
      chosen = arith::SelectOp::create(
          body, arith::CmpIOp::create(body, arith::CmpIPredicate::eq, counter, number), values[at],
          chosen);
    }
    return chosen;
  }

  /// `mapAt` reads one point of the square. `points` are the loops over the results.
  Value transform(Value source, function_ref<AffineMap(int64_t, int64_t)> mapAt,
                  const Matrix &matrix, ArrayRef<int64_t> shape, std::array<unsigned, 2> points,
                  double scale = 1) {
    bool widens = getElementTypeOrSelf(source).isInteger(8);
    SmallVector<AffineMap> maps;
    for (int64_t row : llvm::seq(std::ssize(matrix.front())))
      for (int64_t column : llvm::seq(std::ssize(matrix.front())))
        maps.push_back(mapAt(row, column));
    auto compute = [&](ImplicitLocOpBuilder &body, ValueRange square) {
      auto wide = llvm::map_to_vector(square, [&](Value value) -> Value {
        if (widens && product && product->hasSignedValues)
          return arith::ExtSIOp::create(body, factor, value);
        return widens ? arith::ExtUIOp::create(body, factor, value) : value;
      });
      auto all = applyTwice<Value>(matrix, wide, [&](ArrayRef<int> row, ArrayRef<Value> values) {
        return combine(body, row, values, scale);
      });
      return chooseBy(body, points[0],
                      llvm::map_to_vector(llvm::seq(matrix.size()), [&](size_t row) {
                        return chooseBy(body, points[1],
                                        ArrayRef(all).slice(row * matrix.size(), matrix.size()));
                      }));
    };
    return createElementwise(builder, SmallVector(maps.size(), source), maps, shape,
                             widens ? factor : element, compute)
        .getResult(0);
  }

  /// By point, point, channel and filter.
  Value transformFilters() {
    SmallVector<int64_t> shape{form.patch(), form.patch(), channels, filters};
    auto [first, second] = convolution.windows;
    std::optional<ConstantTable> table =
        ConstantTable::of(group.inputs[convolution.weights], group.loops);
    if (!table)
      return transform(
          op->getOperand(convolution.weights),
          [&](int64_t row, int64_t column) {
            return mapOf(convolution.weights, 4,
                         {{first.filter, fixed(row)},
                          {second.filter, fixed(column)},
                          {convolution.channels, loop(2)},
                          {convolution.filters, loop(3)}});
          },
          form.filter, shape, {0, 1}, form.filterScale);

    Tensor result(RankedTensorType::get(shape, factor));
    int64_t bytes = elementBytes(factor);
    auto store = [&](double value, uint8_t *to) {
      uint64_t bits = product          ? static_cast<int64_t>(value)
                      : factor.isF32() ? llvm::bit_cast<uint32_t>(static_cast<float>(value))
                                       : llvm::bit_cast<uint64_t>(value);
      std::memcpy(to, &bits, bytes);
    };
    ConstantTable::Offsets taps = table->offsetsOf({first.filter, second.filter});
    for (auto [pair, start] :
         llvm::enumerate(table->offsetsOf({convolution.channels, convolution.filters}))) {
      auto square = llvm::map_to_vector<9>(taps, [&](int64_t tap) {
        return product
                   ? static_cast<double>(table->integerAt(start + tap, product->hasSignedWeights))
                   : table->floatAt(start + tap);
      });
      auto all =
          applyTwice<double>(form.filter, square, [&](ArrayRef<int> row, ArrayRef<double> values) {
            return (row[0] * values[0] + row[1] * values[1] + row[2] * values[2]) /
                   (product ? 1 : form.filterScale);
          });
      for (auto [point, value] : llvm::enumerate(all))
        store(value, &result.mutableBytes()[(point * channels * filters + pair) * bytes]);
    }
    return table->createLike(builder, op.getLoc(), "winograd", std::move(result));
  }

  /// By image, tile, tile, point, point and channel.
  Value transformPatches() {
    auto mapAt = [&](int64_t row, int64_t column) {
      auto [first, second] = convolution.windows;
      return mapOf(convolution.image, 6,
                   {{convolution.batch.value_or(UINT_MAX), loop(0)},
                    {first.output, loop(1) * form.tile + row},
                    {second.output, loop(2) * form.tile + column},
                    {convolution.channels, loop(5)}});
    };
    SmallVector<int64_t> shape{batch, down, across, form.patch(), form.patch(), channels};
    Value image = op->getOperand(convolution.image);
    SmallVector<int64_t> reach =
        mapAt(form.patch() - 1, form.patch() - 1)
            .compose(llvm::map_to_vector(shape, [](int64_t size) { return size - 1; }));
    for (auto [last, size] : llvm::zip(reach, cast<ShapedType>(image.getType()).getShape()))
      last = std::max(last + 1, size);
    return transform(extendedTo(builder, image, reach), mapAt, form.input, shape, {3, 4});
  }

  Value addProduct(ImplicitLocOpBuilder &body, ValueRange in) const {
    if (product) {
      Value first = arith::ExtSIOp::create(body, element, in[0]);
      Value second = arith::ExtSIOp::create(body, element, in[1]);
      return arith::AddIOp::create(body, in[2], arith::MulIOp::create(body, first, second));
    }
    if (fuses)
      return math::FmaOp::create(body, in[0], in[1], in[2]);
    return arith::AddFOp::create(body, in[2], arith::MulFOp::create(body, in[0], in[1]));
  }

  /// The same, with filters for channels.
  Value multiply(Value patches, Value weights) {
    Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(element));
    Value zeros = createElementwise(
                      builder, {}, {}, {batch, down, across, form.patch(), form.patch(), filters},
                      element, [&](ImplicitLocOpBuilder &, ValueRange) { return zero; })
                      .getResult(0);
    AffineMap all = builder.getMultiDimIdentityMap(7);
    SmallVector kinds(7, utils::IteratorType::parallel);
    kinds.back() = utils::IteratorType::reduction;
    std::array maps{all.dropResult(5), all.getSubMap({3, 4, 6, 5}), all.dropResult(6)};
    auto sums = linalg::GenericOp::create(builder, zeros.getType(), ValueRange{patches, weights},
                                          zeros, maps, kinds,
                                          [&](OpBuilder &nested, Location location, ValueRange in) {
                                            ImplicitLocOpBuilder body(location, nested);
                                            linalg::YieldOp::create(body, addProduct(body, in));
                                          });
    copySchedule(op, sums);
    return sums.getResult(0);
  }

  /// By image, row, column and filter, in whole tiles.
  Value transformProducts(Value products) {
    auto mapAt = [&](int64_t row, int64_t column) {
      return AffineMap::get(6, 0, {loop(0), loop(1), loop(3), fixed(row), fixed(column), loop(5)},
                            op.getContext());
    };
    Value tiles = transform(products, mapAt, form.output,
                            {batch, down, form.tile, across, form.tile, filters}, {2, 4});
    return tensor::CollapseShapeOp::create(
        builder, tiles, SmallVector<ReassociationIndices>{{0}, {1, 2}, {3, 4}, {5}});
  }

  Value addToStart(Value pixels) {
    auto [first, second] = convolution.windows;
    SmallVector<int64_t> shape{batch, extentOf(first.output), extentOf(second.output), filters};
    if (cast<ShapedType>(pixels.getType()).getShape() != ArrayRef(shape))
      pixels = tensor::ExtractSliceOp::create(
          builder, pixels, SmallVector<OpFoldResult>(4, builder.getIndexAttr(0)),
          getAsIndexOpFoldResult(op.getContext(), shape),
          SmallVector<OpFoldResult>(4, builder.getIndexAttr(1)));
    AffineMap output = op.getIndexingMapsArray().back();
    auto indices = llvm::map_to_vector(std::array{convolution.batch.value_or(op.getNumLoops()),
                                                  first.output, second.output, convolution.filters},
                                       [&](unsigned own) {
                                         std::optional<unsigned> dimension =
                                             output.getResultPosition(loop(own));
                                         return dimension ? loop(*dimension) : fixed(0);
                                       });
    unsigned rank = output.getNumResults();
    return createElementwise(builder, {pixels, op.getDpsInits().front()},
                             {AffineMap::get(rank, 0, indices, op.getContext()),
                              builder.getMultiDimIdentityMap(rank)},
                             op.getShape(op.getDpsInitOperand(0)), element,
                             [&](ImplicitLocOpBuilder &body, ValueRange in) -> Value {
                               if (!product)
                                 return arith::AddFOp::create(body, in[1], in[0]);
                               Value excess = arith::ConstantIntOp::create(body, element, 2);
                               return arith::AddIOp::create(
                                   body, in[1], arith::ShRSIOp::create(body, in[0], excess));
                             })
        .getResult(0);
  }

  const Group &group;
  linalg::GenericOp op;
  const Convolution &convolution;
  ImplicitLocOpBuilder builder;
  WinogradForm form;
  Type element;
  bool fuses;
  /// Bytes are transformed exactly, to 16 bits, and their sums come out too large by a power of
  /// two.
  std::optional<ByteProduct> product;
  Type factor; ///< Of the products.
  int64_t batch, channels, filters, down, across;
};

struct UseCpuWinograd : impl::UseCpuWinogradBase<UseCpuWinograd> {
  using Base::Base;

  /// 0 for the plain method.
  int64_t chooseTile(const Group &group, const Convolution &convolution) {
    // The method is less accurate, so a tie goes to the plain one.
    constexpr double leastGain = 1.25;
    int64_t lanes = vectorBits / 8 / elementBytes(group.starts[0].element);
    Rewriter small(group, convolution, 2, fuses);
    Rewriter large(group, convolution, 4, fuses);
    if (always)
      return 4;
    if (leastGain * std::min(small.cycles(lanes), large.cycles(lanes)) > small.directCycles(lanes))
      return 0;
    return small.cycles(lanes) < large.cycles(lanes) ? 2 : 4;
  }

  void runOnOperation() override {
    auto replace = [&](const Group &group, const Convolution &convolution) {
      int64_t tile = wishOf(group.root, "winograd").value_or(chooseTile(group, convolution));
      if (tile > 0)
        Rewriter(group, convolution, tile, fuses).replace();
      return tile > 0;
    };
    if (failed(offerWinograd(getOperation(), always, replace)))
      signalPassFailure();
  }
};

/// Whether the instruction takes its transformed channels, and four times any sum fits in 32 bits.
bool suitsBytes(const Group &group, const Convolution &convolution) {
  std::optional<ByteProduct> product = ByteProduct::of(group);
  if (!product || !hasUnitWindows(group, convolution) ||
      !llvm::all_of(group.inputs, [](const Access &input) { return input.element.isInteger(8); }) ||
      product->weights != convolution.weights)
    return false;
  int64_t largest =
      int64_t{product->hasSignedValues ? 128 : 255} * (product->hasSignedWeights ? 128 : 255);
  return group.loops.extents[convolution.channels] % 2 == 0 &&
         4 * largest * group.countOf(group.reduced) <= INT32_MAX;
}

struct UseByteWinograd : impl::UseByteWinogradBase<UseByteWinograd> {
  using Base::Base;

  void runOnOperation() override {
    int64_t lanes = vectorBits / 16;
    for (linalg::GenericOp op : outermostGenerics(getOperation())) {
      std::optional<Convolution> convolution = Convolution::of(op);
      std::optional<Group> group = convolution ? Group::of(op) : std::nullopt;
      if (!group || !convolution || !suitsBytes(*group, *convolution))
        continue;
      Rewriter rewriter(*group, *convolution, 2, /*fuses=*/false);
      if (wishOf(op, "winograd")
              .value_or(rewriter.cycles(lanes) < rewriter.directCycles(lanes) ? 2 : 0) > 0)
        rewriter.replace();
    }
  }
};

} // namespace

} // namespace lockstep::cpu
