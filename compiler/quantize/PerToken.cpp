#include "compiler/quantize/PerToken.h"

#include "compiler/quantize/Weights.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

#include <limits>

using namespace mlir;

namespace lockstep::quantize {

static constexpr int64_t largestCode = 127;

namespace {

struct Tokens {
  Value codes, scales;
};

/// By the activation, and the map from its dimensions to those of its scales.
using TokenCache = DenseMap<std::pair<Value, AffineMap>, Tokens>;

} // namespace

static Value convert(ImplicitLocOpBuilder &builder, Value scalar, Type type) {
  return convertScalarToDtype(builder, builder.getLoc(), scalar, type, /*isUnsignedCast=*/false);
}

static Value single(ImplicitLocOpBuilder &builder, float number) {
  return arith::ConstantOp::create(builder, builder.getF32FloatAttr(number));
}

/// A token is all that one element of the result may read: a row for a matmul, an image for a
/// convolution. This gives the dimensions that tell tokens apart.
static AffineMap tokenDimensions(const Contraction &contraction) {
  AffineMap read = operandOf(activationOf(contraction)).map;
  llvm::SmallBitVector within(read.getNumResults());
  for (auto [dimension, position] : llvm::enumerate(read.getResults()))
    within[dimension] = position == 0 || !contraction.output().map.getResultPosition(position);
  return AffineMap::getMultiDimIdentityMap(within.size(), read.getContext()).dropResults(within);
}

/// A NaN or an infinity makes its token's scale, and so its results, not finite.
static Tokens buildTokens(ImplicitLocOpBuilder &builder, Value activation, AffineMap token) {
  Type real = builder.getF32Type();
  SmallVector<int64_t> shape = applyPermutationMap(token, shapeOf(activation));
  Value largest = buildReduction(
      builder, Operand::inPlace(activation), {buildZeros(builder, shape, real), token},
      [&](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
        Value size = math::AbsFOp::create(inner, convert(inner, elements[0], real));
        return arith::MaximumFOp::create(inner, elements[1], size);
      });
  Value scales = buildMap(builder, shape, Operand::inPlace(largest),
                          [](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
                            Value scale = arith::DivFOp::create(inner, elements[0],
                                                                single(inner, largestCode));
                            return arith::MaximumFOp::create(
                                inner, scale, single(inner, std::numeric_limits<float>::min()));
                          });
  // A multiplier is a quarter of a divider, and there is one for each lane.
  Value inverses = buildMap(builder, shape, Operand::inPlace(scales),
                            [](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
                              return arith::DivFOp::create(inner, single(inner, 1), elements[0]);
                            });
  Value codes =
      buildMap(builder, shapeOf(activation), {Operand::inPlace(activation), {inverses, token}},
               [&](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
                 Value code =
                     arith::MulFOp::create(inner, convert(inner, elements[0], real), elements[1]);
                 code = math::RoundEvenOp::create(inner, code);
                 // Only a NaN is out of range here, and converting it would be undefined.
                 code = arith::MaxNumFOp::create(inner, code, single(inner, -largestCode));
                 return arith::FPToSIOp::create(inner, inner.getI8Type(), code);
               });
  return {codes, scales};
}

/// The sums times the weights' scales, with the groups added up.
static Value buildScaled(ImplicitLocOpBuilder &builder, const WeightedSums &products) {
  Type real = builder.getF32Type();
  ArrayRef<int64_t> shape = shapeOf(products.sums.value);
  std::array inputs = {Operand::inPlace(products.sums.value),
                       buildField(builder, products.scales, shape.size(), real, "scales")};
  auto body = [&](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
    Value term = arith::MulFOp::create(inner, convert(inner, elements[0], real), elements[1]);
    return products.isGrouped ? arith::AddFOp::create(inner, elements[2], term) : term;
  };
  if (!products.isGrouped)
    return buildMap(builder, shape, inputs, body);
  return buildReduction(builder, inputs,
                        {buildZeros(builder, shape.drop_back(), real),
                         withoutGroups(builder.getContext(), shape.size())},
                        body);
}

static Value quantizeContraction(const Contraction &contraction, const Scheme &scheme,
                                 TokenCache &cache, RoundedWeight &rounded) {
  ImplicitLocOpBuilder builder(contraction.op->getLoc(), contraction.op);
  Operand activation = operandOf(activationOf(contraction));
  AffineMap token = tokenDimensions(contraction);
  Tokens &tokens = cache[{activation.tensor, token}];
  if (!tokens.codes)
    tokens = buildTokens(builder, activation.tensor, token);
  WeightedSums products =
      multiplyByWeight(builder, contraction, {tokens.codes, -largestCode, largestCode},
                       scheme.weightBits, scheme.groupSize);
  rounded.format = describeWeights(scheme.weightBits, scheme.groupSize, products.isGrouped);
  rounded.error = products.error;

  Operand start = contraction.output();
  AffineMap toToken =
      token.compose(activation.map).compose(inverseAndBroadcastProjectedPermutation(start.map));
  SmallVector<Operand> inputs = {Operand::inPlace(buildScaled(builder, products)),
                                 {tokens.scales, toToken},
                                 Operand::inPlace(start.tensor)};
  return buildMap(builder, shapeOf(start.tensor), inputs,
                  [](ImplicitLocOpBuilder &inner, ValueRange elements) -> Value {
                    Value sum = arith::MulFOp::create(inner, elements[0], elements[1]);
                    return arith::AddFOp::create(inner, elements[2],
                                                 convert(inner, sum, elements[2].getType()));
                  });
}

/// Stores the weight as f16, and leaves the arithmetic as it is.
static llvm::Error halveWeight(const Contraction &contraction, RoundedWeight &rounded) {
  constexpr double largestHalf = 65504;
  linalg::GenericOp op = contraction.op;
  OpOperand *weight = weightOf(contraction);
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Field exact = constantOf(weight->get()).expandedTo(shapeOf(weight->get()));
  if (exact.magnitude() > largestHalf ||
      getElementTypeOrSelf(weight->get()).getIntOrFloatBitWidth() <= 16)
    return makeProblem(ProblemKind::BadInput,
                       "'half' needs weights that are wider than f16 and within its range; "
                       "exclude this layer instead",
                       op);
  weight->set(buildWeight(builder, weightName(weight->get()) + ".f16",
                          tensorOf(exact, builder.getF16Type())));
  rounded.format = "f16";
  rounded.error = relativeError(exact, constantOf(weight->get()));

  BlockArgument element = op.getMatchingBlockArgument(weight);
  Type wide = element.getType();
  element.setType(builder.getF16Type());
  builder.setInsertionPointToStart(op.getBody());
  auto widened = arith::ExtFOp::create(builder, wide, element);
  element.replaceAllUsesExcept(widened, widened);
  return llvm::Error::success();
}

llvm::Expected<Rewritten> quantizePerToken(func::FuncOp function, const Scheme &scheme) {
  IRMapping copies;
  Rewritten result{.module = cast<ModuleOp>(function->getParentOp()->clone(copies))};
  TokenCache cache;
  for (auto source : function.getOps<linalg::GenericOp>()) {
    std::optional<Contraction> contraction =
        Contraction::match(copies.lookup(source.getOperation()));
    if (!contraction || !weightOf(*contraction))
      continue;
    if (llvm::Error error = checkWeight(*contraction))
      return error;
    RoundedWeight rounded{.layer = layerName(source.getLoc()), .format = "float"};
    Value value = contraction->op.getResult(0);
    if (scheme.halves(source)) {
      if (llvm::Error error = halveWeight(*contraction, rounded))
        return error;
    } else if (!scheme.excludes(source)) {
      value = quantizeContraction(*contraction, scheme, cache, rounded);
      contraction->op.getResult(0).replaceAllUsesWith(value);
    }
    result.weights.push_back(rounded);
    result.probes.push_back({source.getResult(0), value});
  }
  if (llvm::all_of(result.weights, [](const RoundedWeight &w) { return w.format == "float"; }))
    return makeProblem(ProblemKind::BadInput,
                       result.weights.empty()
                           ? "no matmul or convolution here has constant float weights, so "
                             "per-token quantization has nothing to do"
                           : "every layer with weights is excluded",
                       function);
  auto quantized = cast<func::FuncOp>(copies.lookup(function.getOperation()));
  eraseUnusedOps(quantized.front());
  shareEqualWeights(quantized);
  return result;
}

} // namespace lockstep::quantize
