#include "compiler/quantize/Weights.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

#include <cmath>

using namespace mlir;

namespace lockstep::quantize {

OpOperand *weightOf(const Contraction &contraction) {
  for (OpOperand *operand : {contraction.right, contraction.left})
    if (isConstant(operand->get()) && isPlain(operandOf(operand).map))
      return operand;
  return nullptr;
}

OpOperand *activationOf(const Contraction &contraction) {
  return weightOf(contraction) == contraction.left ? contraction.right : contraction.left;
}

llvm::Error checkWeight(const Contraction &contraction) {
  Value weight = weightOf(contraction)->get();
  if (llvm::all_of(constantOf(weight).values, [](double x) { return std::isfinite(x); }))
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     "the weight '" + weightName(weight) + "' holds a NaN or an infinity",
                     contraction.op);
}

AffineMap withoutGroups(MLIRContext *context, size_t rank) {
  return AffineMap::getMultiDimIdentityMap(rank, context).dropResult(rank - 1);
}

std::string describeWeights(int bits, int64_t groupSize, bool isGrouped) {
  return "int" + std::to_string(bits) + (isGrouped ? "/" + std::to_string(groupSize) : "");
}

Int buildProducts(ImplicitLocOpBuilder &builder, std::array<Operand, 2> operands,
                  std::array<int64_t, 2> zeroPoints, ArrayRef<int64_t> shape, AffineMap map,
                  int64_t magnitude) {
  Type type = builder.getIntegerType(llvm::isInt<32>(magnitude) ? 32 : 64);
  auto body = [&](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
    std::array<Value, 2> factors;
    for (auto [factor, element, zeroPoint] : llvm::zip(factors, elements, zeroPoints)) {
      factor = convertScalarToDtype(inner, inner.getLoc(), element, type, /*isUnsignedCast=*/false);
      if (zeroPoint != 0)
        factor = arith::SubIOp::create(inner, factor,
                                       arith::ConstantIntOp::create(inner, type, zeroPoint));
    }
    return arith::AddIOp::create(inner, elements[2],
                                 arith::MulIOp::create(inner, factors[0], factors[1]));
  };
  return {buildReduction(builder, operands, {buildZeros(builder, shape, type), map}, body),
          -magnitude, magnitude};
}

/// The dimension that `loop` alone indexes, if it appears in no other.
static std::optional<unsigned> dimensionOf(AffineMap map, unsigned loop) {
  auto uses = [&](AffineExpr position) { return position.isFunctionOfDim(loop); };
  if (llvm::count_if(map.getResults(), uses) != 1)
    return std::nullopt;
  return map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
}

static std::optional<unsigned> loopToGroup(const Contraction &contraction, int64_t groupSize) {
  std::optional<unsigned> longest;
  int64_t length = groupSize;
  for (auto [loop, extent] :
       llvm::enumerate(linalg::GenericOp(contraction.op).getStaticLoopRanges())) {
    if (groupSize > 0 && extent > length && !contraction.output().map.isFunctionOfDim(loop) &&
        dimensionOf(operandOf(contraction.left).map, loop) &&
        dimensionOf(operandOf(contraction.right).map, loop)) {
      longest = loop;
      length = extent;
    }
  }
  return longest;
}

/// With a new loop before `loop`, which indexes a new dimension at `dimension`.
static AffineMap withGroupLoop(AffineMap map, unsigned loop, unsigned dimension) {
  return map.shiftDims(1, loop).insertResult(getAffineDimExpr(loop, map.getContext()), dimension);
}

static Value buildGrouped(ImplicitLocOpBuilder &builder, Value tensor, unsigned dimension,
                          int64_t size) {
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<int64_t> shape(type.getShape());
  int64_t groups = llvm::divideCeilSigned(shape[dimension], size);
  if (shape[dimension] != groups * size) {
    SmallVector<OpFoldResult> low(shape.size(), builder.getIndexAttr(0));
    SmallVector<OpFoldResult> high = low;
    high[dimension] = builder.getIndexAttr(groups * size - shape[dimension]);
    Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(type.getElementType()));
    tensor = tensor::PadOp::create(builder, Type(), tensor, low, high, zero);
  }
  SmallVector<ReassociationIndices> parts;
  for (int64_t old : llvm::seq(type.getRank()))
    parts.push_back({old + (old > dimension)});
  parts[dimension].push_back(dimension + 1);
  shape[dimension] = size;
  shape.insert(shape.begin() + dimension, groups);
  return tensor::ExpandShapeOp::create(builder, type.clone(shape), tensor, parts);
}

/// At 8 bits the largest weight sets the scale. With 4 it pays to clip it, so a few are tried.
static Field chooseScales(const Field &weights, ArrayRef<unsigned> summed, int bits) {
  auto most = static_cast<double>(llvm::maxIntN(bits));
  Field largest =
      weights.reduced(summed, [](double a, double w) { return std::max(a, std::abs(w)); });
  Field best = largest * (1 / most);
  if (bits > 4)
    return best;
  std::vector<double> leastErrors(best.values.size(), INFINITY);
  for (double steps : {7.0, 7.5, 8.0, 8.5, 9.25}) {
    Field scales = largest * (1 / steps);
    auto errorOf = [&](double weight, double scale) {
      return scale == 0
                 ? 0
                 : weight - scale * std::clamp(std::nearbyint(weight / scale), -most - 1, most);
    };
    Field errors = weights.zipped(scales, errorOf).reduced(summed, [](double sum, double error) {
      return sum + error * error;
    });
    for (auto [least, error, chosen, scale] :
         llvm::zip(leastErrors, errors.values, best.values, scales.values))
      if (error < least)
        std::tie(least, chosen) = std::pair(error, scale);
  }
  return best;
}

WeightedSums multiplyByWeight(ImplicitLocOpBuilder &builder, const Contraction &contraction,
                              Int activation, int bits, int64_t groupSize) {
  Operand input = {activation.value, operandOf(activationOf(contraction)).map};
  Operand weight = operandOf(weightOf(contraction));
  Field weights = constantOf(weight.tensor);
  if (weights.isUniform())
    weights = weights.expandedTo(shapeOf(weight.tensor));
  AffineMap output = contraction.output().map;
  SmallVector<int64_t> shape(shapeOf(contraction.output().tensor));
  // The weight's own reductions are summed below; along the others it repeats.
  int64_t repeats = contraction.termCount();
  for (auto [position, extent] : llvm::zip(weight.map.getResults(), weights.shape))
    if (position != 0 && !output.getResultPosition(position))
      repeats /= extent;

  std::optional<unsigned> loop = loopToGroup(contraction, groupSize);
  if (loop) {
    unsigned inInput = *dimensionOf(input.map, *loop);
    unsigned inWeight = *dimensionOf(weight.map, *loop);
    input = {buildGrouped(builder, input.tensor, inInput, groupSize),
             withGroupLoop(input.map, *loop, inInput)};
    weights = weights.grouped(inWeight, groupSize);
    weight.map = withGroupLoop(weight.map, *loop, inWeight);
    output = withGroupLoop(output, *loop, shape.size());
    shape.push_back(weights.shape[inWeight]);
  }

  SmallVector<unsigned> summed;
  for (auto [dimension, position] : llvm::enumerate(weight.map.getResults()))
    if (position != 0 && !output.getResultPosition(position))
      summed.push_back(dimension);
  Field scales = chooseScales(weights, summed, bits);
  Field codes = codesOf(weights, scales, llvm::minIntN(bits), llvm::maxIntN(bits));
  double heaviest =
      codes.reduced(summed, [](double sum, double q) { return sum + std::abs(q); }).most();
  weight.tensor = buildWeight(builder, weightName(weight.tensor) + ".i" + Twine(bits),
                              tensorOf(codes, builder.getIntegerType(bits)));

  AffineMap toWeight = weight.map.compose(inverseAndBroadcastProjectedPermutation(output));
  int64_t magnitude = static_cast<int64_t>(heaviest) * repeats * activation.magnitude();
  return {.sums = buildProducts(builder, {input, weight}, {0, 0}, shape, output, magnitude),
          .isGrouped = loop.has_value(),
          .scales = scales.through(toWeight),
          .codeSums = codes.reduced(summed, std::plus<>()).through(toWeight) * repeats,
          .error = relativeError(weights, codes * scales)};
}

} // namespace lockstep::quantize
