#include "golden/rounding/Jitter.h"

#include "compiler/tosa/TosaStep.h"
#include "golden/rounding/Precision.h"
#include "golden/rounding/TosaRounding.h"

#include "mlir/Dialect/Quant/IR/Quant.h"

#include <numbers>
#include <random>

using namespace mlir;

namespace lockstep {

namespace {

/// One error to add to a value.
struct Shake {
  double units = 1;
  bool sparesIntegers = true; ///< Whole operands that give a whole result in range do not round.
  SmallVector<Value, 3> operands;
  size_t terms = 0;   ///< How many of `operands`, from the last, set the scale with the result.
  size_t factors = 0; ///< How many, from the last, make the op exact by being a power of two.
  uint64_t key = 0;
  bool isFlush = false; ///< The error is all of a subnormal, and nothing otherwise.
};

/// Builds f64 arithmetic on scalars or vectors of one shape.
class Shaker {
public:
  Shaker(ImplicitLocOpBuilder &builder, Type type) : builder(builder), type(type) {}
  Value shake(Value value, const Shake &shake);

private:
  Type like(Type element) const {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? vector.clone(element) : element;
  }
  Value constant(TypedAttr scalar) {
    auto vector = dyn_cast<VectorType>(like(scalar.getType()));
    return arith::ConstantOp::create(
        builder, vector ? DenseElementsAttr::get(vector, Attribute(scalar)) : scalar);
  }
  Value real(double value) { return constant(builder.getF64FloatAttr(value)); }
  Value word(uint64_t value) {
    return constant(builder.getI64IntegerAttr(static_cast<int64_t>(value)));
  }
  template <typename Op, typename... Arguments>
  Value make(Arguments... arguments) {
    return Op::create(builder, arguments...);
  }
  Value widened(Value value) {
    Type wide = like(builder.getF64Type());
    return value.getType() == wide ? value : make<arith::ExtFOp>(wide, value);
  }
  Value isWhole(Value x) {
    return make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, x, make<math::FloorOp>(x));
  }
  Value isAtMost(Value x, double limit) {
    return make<arith::CmpFOp>(arith::CmpFPredicate::OLE, x, real(limit));
  }
  Value isPowerOfTwo(Value x) {
    Value fraction =
        make<arith::ShLIOp>(make<arith::BitcastOp>(like(builder.getI64Type()), x), word(12));
    return make<arith::CmpIOp>(arith::CmpIPredicate::eq, fraction, word(0));
  }
  Value randomFrom(Value x, uint64_t key);

  ImplicitLocOpBuilder &builder;
  Type type;
};

} // namespace

/// From -1 to 1. It is a hash of the value, since equal values round alike in truth too.
Value Shaker::randomFrom(Value x, uint64_t key) {
  Value hash =
      make<arith::XOrIOp>(make<arith::BitcastOp>(like(builder.getI64Type()), x), word(key));
  for (uint64_t multiplier : {0x9E3779B97F4A7C15, 0xD1B54A32D192ED03}) {
    hash = make<arith::XOrIOp>(hash, make<arith::ShRUIOp>(hash, word(32)));
    hash = make<arith::MulIOp>(hash, word(multiplier));
  }
  Value twoToFour =
      make<arith::OrIOp>(make<arith::ShRUIOp>(hash, word(12)), word(std::bit_cast<uint64_t>(2.0)));
  return make<arith::SubFOp>(make<arith::BitcastOp>(x.getType(), twoToFour), real(3));
}

Value Shaker::shake(Value value, const Shake &shake) {
  Precision precision = Precision::of(type);
  Value x = widened(value);
  Value magnitude = make<math::AbsFOp>(x);
  if (shake.isFlush) {
    auto element = cast<FloatType>(getElementTypeOrSelf(type));
    double normal = APFloat::getSmallestNormalized(element.getFloatSemantics()).convertToDouble();
    Value zero = make<math::CopySignOp>(constant(builder.getZeroAttr(element)), value);
    return make<arith::SelectOp>(isAtMost(magnitude, std::nextafter(normal, 0)), zero, value);
  }
  Value scale = magnitude;
  Value least; // Of the terms of a plain sum.
  Value isExact = shake.sparesIntegers ? isWhole(x) : nullptr;
  Value stays = isAtMost(magnitude, 0);
  for (auto [position, operand] : llvm::enumerate(llvm::reverse(shake.operands))) {
    Value wide = widened(operand);
    if (position < shake.terms) {
      Value term = make<math::AbsFOp>(wide);
      scale = make<arith::MaximumFOp>(scale, term);
      if (shake.terms == shake.operands.size())
        least = least ? make<arith::MinimumFOp>(least, term) : term;
    }
    if (position < shake.factors)
      stays = make<arith::OrIOp>(stays, isPowerOfTwo(wide));
    if (isExact)
      isExact = make<arith::AndIOp>(isExact, isWhole(wide));
  }
  if (isExact)
    stays = make<arith::OrIOp>(stays,
                               make<arith::AndIOp>(isExact, isAtMost(scale, precision.integers)));

  Value reach = make<arith::AddFOp>(make<arith::MulFOp>(scale, real(precision.unit)),
                                    real(precision.smallest));
  Value seed = x;
  // A sum loses no more than its smaller term. While it stalls, that term still varies.
  if (least) {
    reach = make<arith::MinimumFOp>(reach, least);
    seed = make<arith::AddFOp>(x, make<arith::MulFOp>(least, real(std::numbers::pi)));
  }
  reach = make<arith::MulFOp>(reach, real(shake.units));
  Value moved = make<arith::AddFOp>(x, make<arith::MulFOp>(reach, randomFrom(seed, shake.key)));
  moved = make<arith::SelectOp>(isAtMost(make<math::AbsFOp>(moved), precision.largest), moved, x);
  moved = make<arith::SelectOp>(stays, x, moved);
  return moved.getType() == type ? moved : make<arith::TruncFOp>(type, moved);
}

static Value shakeValue(ImplicitLocOpBuilder &builder, Value value, Shake shake) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!tensor)
    return Shaker(builder, value.getType()).shake(value, shake);
  SmallVector<Value> inputs(shake.operands.begin(), shake.operands.end());
  inputs.push_back(value);
  SmallVector<AffineMap> maps(inputs.size() + 1, builder.getMultiDimIdentityMap(tensor.getRank()));
  // An operand's extent of 1 may be broadcast.
  for (auto [map, input] : llvm::zip(maps, inputs)) {
    auto indices = llvm::to_vector(map.getResults());
    for (auto [index, extent] : llvm::zip(indices, cast<ShapedType>(input.getType()).getShape()))
      index = extent == 1 ? builder.getAffineConstantExpr(0) : index;
    map = AffineMap::get(tensor.getRank(), 0, indices, builder.getContext());
  }
  SmallVector<utils::IteratorType> loops(tensor.getRank(), utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             builder, TypeRange(tensor), inputs, ValueRange(value), maps, loops,
             [&](OpBuilder &nested, Location location, ValueRange elements) {
               ImplicitLocOpBuilder body(location, nested);
               shake.operands = elements.drop_back(2);
               linalg::YieldOp::create(body, shakeValue(body, elements.drop_back().back(), shake));
             })
      .getResult(0);
}

static bool isShakeable(Value value) {
  Type element = getElementTypeOrSelf(value);
  return isa<FloatType>(element) && element.getIntOrFloatBitWidth() <= 64 &&
         isa<FloatType, VectorType, RankedTensorType>(value.getType());
}

/// Whether it calls a function with no body on scalars: one of C's math functions.
static bool callsLibrary(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  auto callee = call ? dyn_cast_or_null<FunctionOpInterface>(call.resolveCallable()) : nullptr;
  return callee && callee.isExternal() && isa<FloatType>(op->getResult(0).getType());
}

static Rounding roundingOf(Operation *op) {
  if (op->getNumResults() == 0 || !isShakeable(op->getResult(0)) || roundsOnPurpose(op))
    return Rounding::None;
  if (isTosa(op))
    return roundingOfTosa(op);
  if (isa<arith::AddFOp, arith::SubFOp, math::FmaOp, vector::FMAOp, LLVM::FAddOp, LLVM::FSubOp,
          LLVM::FMAOp, LLVM::FMulAddOp>(op))
    return Rounding::Sum;
  if (isa<arith::MulFOp, arith::DivFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp,
          math::SqrtOp, quant::DequantizeCastOp, LLVM::FMulOp, LLVM::FDivOp, LLVM::FPTruncOp,
          LLVM::SIToFPOp, LLVM::UIToFPOp, LLVM::SqrtOp>(op))
    return Rounding::Once;
  if (isa<math::AbsFOp, math::CeilOp, math::ClampFOp, math::CopySignOp, math::FloorOp,
          math::RoundEvenOp, math::RoundOp, math::TruncOp>(op))
    return Rounding::None;
  if (isa_and_nonnull<math::MathDialect>(op->getDialect()) || callsLibrary(op) ||
      isa<LLVM::ExpOp, LLVM::Exp2Op, LLVM::LogOp, LLVM::Log2Op, LLVM::Log10Op, LLVM::PowOp,
          LLVM::PowIOp, LLVM::SinOp, LLVM::CosOp, LLVM::TanOp, LLVM::TanhOp>(op))
    return Rounding::Function;
  if (auto kind = op->getAttrOfType<vector::CombiningKindAttr>("kind"))
    if (kind.getValue() != vector::CombiningKind::ADD &&
        kind.getValue() != vector::CombiningKind::MUL)
      return Rounding::None;
  if (isa<vector::ContractionOp, vector::MultiDimReductionOp, vector::OuterProductOp,
          vector::ReductionOp, vector::ScanOp, LLVM::vector_reduce_fadd, LLVM::vector_reduce_fmul,
          linalg::SoftmaxOp, linalg::WinogradFilterTransformOp, linalg::WinogradInputTransformOp,
          linalg::WinogradOutputTransformOp>(op))
    return Rounding::Many;
  return Rounding::None;
}

/// No reduction is longer than the longest axis of its operands, or than their size over the
/// result's.
static double reductionLength(Operation *op) {
  if (isTosa(op))
    return static_cast<double>(termsOfTosa(op));
  auto sizeOf = [](Type type) -> int64_t {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && shaped.hasStaticShape() ? shaped.getNumElements() : 1;
  };
  int64_t length = 1;
  for (Type type : op->getOperandTypes())
    if (auto shaped = dyn_cast<ShapedType>(type);
        shaped && shaped.hasRank() && shaped.getRank() > 0)
      length = std::max({length, *llvm::max_element(shaped.getShape()),
                         sizeOf(type) / std::max<int64_t>(sizeOf(op->getResult(0).getType()), 1)});
  return static_cast<double>(length);
}

static void jitterOp(Operation *op, Rounding rounding, const Noise &noise, std::mt19937_64 &keys) {
  // A mask's region holds its one op and nothing else.
  Operation *anchor = isa<vector::MaskOp>(op->getParentOp()) ? op->getParentOp() : op;
  ImplicitLocOpBuilder builder(op->getLoc(), anchor);
  Shake shake{.units = noise.gain};
  if (rounding == Rounding::Many) {
    shake.units *= std::sqrt(reductionLength(op));
    for (OpOperand &operand : op->getOpOperands())
      if (isShakeable(operand.get()))
        operand.set(shakeValue(builder, operand.get(), {.units = shake.units, .key = keys()}));
  } else if (rounding == Rounding::Constant) {
    shake.sparesIntegers = false;
  } else if (rounding == Rounding::Function) {
    shake = {.units = noise.gain * noise.functionUlps * 0.75, .sparesIntegers = false};
  } else {
    shake.operands = llvm::filter_to_vector<3>(op->getOperands(), isShakeable);
    // Of a multiply-add's operands only the last is a term.
    if (rounding == Rounding::Sum)
      shake.terms = shake.operands.size() == 3 ? 1 : 2;
    if (isa<arith::MulFOp, arith::DivFOp>(op))
      shake.factors = isa<arith::MulFOp>(op) ? 2 : 1;
  }
  shake.key = keys();
  builder.setInsertionPointAfter(anchor);
  Value result = anchor->getResult(0);
  auto uses = llvm::map_to_vector(result.getUses(), [](OpOperand &use) { return &use; });
  Value shaken = shakeValue(builder, result, shake);
  for (OpOperand *use : uses)
    use->set(shaken);
}

static void loadShakingDialects(ModuleOp module) {
  module.getContext()
      ->loadDialect<arith::ArithDialect, math::MathDialect, linalg::LinalgDialect,
                    tensor::TensorDialect>();
}

void addFlushing(ModuleOp module) {
  loadShakingDialects(module);
  std::vector<Operation *> sites;
  module.walk([&](Operation *op) {
    if (!isa<vector::MaskOp>(op->getParentOp() ? op->getParentOp() : op) &&
        (roundingOf(op) != Rounding::None ||
         isa<arith::CmpFOp, arith::ExtFOp, arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp,
             arith::MinNumFOp, math::CeilOp, math::FloorOp>(op)))
      sites.push_back(op);
  });
  for (Operation *op : sites) {
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    for (OpOperand &operand : op->getOpOperands())
      if (isShakeable(operand.get()))
        operand.set(shakeValue(builder, operand.get(), {.isFlush = true}));
    builder.setInsertionPointAfter(op);
    Value result = op->getResult(0);
    auto uses = llvm::map_to_vector(result.getUses(), [](OpOperand &use) { return &use; });
    Value flushed = isShakeable(result) ? shakeValue(builder, result, {.isFlush = true}) : result;
    for (OpOperand *use : uses)
      use->set(flushed);
  }
}

void addJitter(ModuleOp module, const Noise &noise) {
  loadShakingDialects(module);
  // Taken as one op, a softmax would get far more noise than its steps have.
  module.walk([](linalg::SoftmaxOp op) {
    IRRewriter rewriter(op);
    if (op.hasPureTensorSemantics())
      if (FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
          succeeded(results))
        rewriter.replaceOp(op, *results);
  });
  std::vector<std::pair<Operation *, Rounding>> sites;
  module.walk([&](Operation *op) {
    Rounding rounding = roundingOf(op);
    // A pass that states a larger error may also mean reciprocals and roots.
    if (noise.functionUlps > Noise().functionUlps && rounding == Rounding::Once &&
        isa<arith::DivFOp, math::SqrtOp>(op))
      rounding = Rounding::Function;
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant && noise.constants.contains(constant.getValue()) && isShakeable(constant))
      rounding = Rounding::Constant;
    if (rounding != Rounding::None)
      sites.emplace_back(op, rounding);
  });
  std::mt19937_64 keys(noise.seed);
  for (auto [op, rounding] : sites)
    jitterOp(op, rounding, noise, keys);
}

} // namespace lockstep
