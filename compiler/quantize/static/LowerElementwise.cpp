// One scalar op on each element: folded into a sum where it is linear, else a product, a quotient
// or a link of a table's chain.
#include "compiler/quantize/static/Lowering.h"

using namespace mlir;

namespace lockstep::quantize {

namespace {

class ElementwiseLowering {
public:
  ElementwiseLowering(Lowering &lowering, const Elementwise &map, Value result)
      : lowering(lowering), builder(lowering.builder), op(map.scalar), operands(map.operands),
        result(result) {}

  std::optional<Linear> lower() {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op))
      return lowering.linearOf(operands[0].tensor).through(operands[0].map);
    if (isa<arith::NegFOp>(op))
      return linear(0).times(-1);
    if (isa<arith::AddFOp, arith::SubFOp>(op)) {
      Linear left = linear(0);
      return left.plus(linear(1).times(isa<arith::AddFOp>(op) ? 1 : -1));
    }
    if (isa<arith::MulFOp>(op))
      return product(0, 1);
    if (isa<math::FmaOp>(op)) {
      Linear scaled = product(0, 1);
      return scaled.plus(linear(2));
    }
    if (isa<math::PowFOp, math::FPowIOp>(op) && uniformOf(operands[1].tensor) == 2)
      return product(0, 0);
    if (isa<arith::DivFOp>(op))
      return quotient();
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
      return fromIntegers();
    return clamp();
  }

private:
  Linear linear(unsigned position) {
    Linear found = lowering.unclampedOf(operands[position].tensor).through(operands[position].map);
    if (isConstant(operands[position].tensor) && isa<arith::AddFOp, arith::MulFOp>(op))
      found.offset = withPlannedMasks(found.offset, operands[1 - position].tensor);
    return found;
  }

  /// A constant is a mask if it swamps what it is added to, or if a factor only switches it.
  Field withPlannedMasks(const Field &constant, Value other) const {
    const Plan &plan = lowering.plan;
    Range range = plan.rangeOf(other);
    double limit = plan.maskLimit(result);
    if (isa<arith::AddFOp>(op))
      limit = std::min(limit, -headroom * range.most);
    else if (!range.isWhole || range.least < 0 || range.most > 1)
      return constant;
    return constant.mapped([&](double number) { return number <= limit ? plan.mask() : number; });
  }

  /// A tensor of `combine` of the operands' integers, each less its zero point.
  Int combined(std::array<std::pair<Stored, AffineMap>, 2> both,
               function_ref<Int(Arithmetic &, Int, Int)> combine) {
    Int bounds;
    auto inputs = llvm::map_to_vector(
        both, [](const auto &each) { return Operand{each.first.tensor, each.second}; });
    Value tensor = buildMap(
        builder, shapeOf(result), inputs, [&](ImplicitLocOpBuilder &inner, ValueRange elements) {
          Arithmetic math(inner);
          std::array<Int, 2> centred;
          for (auto [one, each, element] : llvm::zip(centred, both, elements))
            one = math.add(each.first.integers().at(element), -each.first.grid.zeroPoint);
          bounds = math.narrow(combine(math, centred[0], centred[1]));
          return bounds.value;
        });
    return bounds.at(tensor);
  }

  Linear product(unsigned first, unsigned second) {
    if (isConstant(operands[first].tensor))
      std::swap(first, second);
    if (isConstant(operands[second].tensor))
      return linear(first).times(linear(second).offset);
    Stored a = lowering.storedOf(operands[first].tensor, wideBits);
    Stored b = lowering.storedOf(operands[second].tensor, wideBits);
    return Linear::of(combined({{{a, operands[first].map}, {b, operands[second].map}}},
                               [](Arithmetic &math, Int x, Int y) { return math.multiply(x, y); }),
                      a.grid.scale * b.grid.scale);
  }

  Linear quotient() {
    // A small divisor is as likely as a large one, and needs as many significant bits.
    constexpr unsigned divisorBits = 28;
    if (isConstant(operands[1].tensor))
      return linear(0).times(linear(1).offset.mapped([](double number) { return 1 / number; }));
    Stored a = lowering.storedOf(operands[0].tensor, wideBits);
    Stored b = lowering.storedOf(operands[1].tensor, 32, divisorBits);
    // The dividend is shifted up until a 1 in the quotient is at most a step of the wide grid.
    Grid grid = lowering.plan.wideGrid(result);
    double unit = a.grid.scale / b.grid.scale;
    int room = 60 - llvm::bit_width<uint64_t>(a.integers().magnitude());
    int shift = std::clamp(std::ilogb(unit / grid.scale) + 1, 0, room);
    double reach = grid.numberOf(grid.high);
    grid.scale = std::ldexp(unit, -shift);
    grid.high = static_cast<int64_t>(std::clamp(reach / grid.scale, 1.0, 0x1p60));
    grid.low = -grid.high;
    Int quotients = combined({{{a, operands[0].map}, {b, operands[1].map}}},
                             [&](Arithmetic &math, Int x, Int y) {
                               Int raised = math.multiply(x, math.constant(int64_t(1) << shift));
                               return math.clamp(math.divide(raised, y), grid.low, grid.high);
                             });
    grid.low = quotients.low;
    grid.high = quotients.high;
    return Linear::of(lowering.record(result, quotients.value, grid));
  }

  /// Exact, up to a bound that keeps later products within 64 bits.
  Linear fromIntegers() {
    constexpr double leastBound = 1 << 16;
    auto bound = static_cast<int64_t>(
        std::clamp(headroom * lowering.plan.rangeOf(result).magnitude(), leastBound, 0x1p48));
    Int bounds;
    auto body = [&](ImplicitLocOpBuilder &inner, ValueRange elements) {
      Value element = elements[0];
      unsigned bits = element.getType().getIntOrFloatBitWidth();
      Int whole{element, llvm::minIntN(bits), llvm::maxIntN(bits)};
      if (isa<arith::UIToFPOp>(op) && bits < 64)
        whole = {arith::ExtUIOp::create(inner, inner.getI64Type(), element), 0,
                 static_cast<int64_t>(llvm::maxUIntN(bits))};
      else if (isa<arith::UIToFPOp>(op))
        whole = {
            arith::MinUIOp::create(inner, element, arith::ConstantIntOp::create(inner, bound, 64)),
            0, bound};
      Arithmetic math(inner);
      bounds = math.narrow(math.clamp(whole, -bound, bound));
      return bounds.value;
    };
    Value tensor =
        buildMap(builder, shapeOf(result),
                 Operand{lowering.integers.lookup(operands[0].tensor), operands[0].map}, body);
    return Linear::of(lowering.record(result, tensor, {.low = bounds.low, .high = bounds.high}));
  }

  /// Whether the op gives the larger of its last two operands; nothing if it gives neither.
  std::optional<bool> takesLarger() const {
    if (isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp, arith::MinNumFOp>(op))
      return isa<arith::MaximumFOp, arith::MaxNumFOp>(op);
    if (!isa<arith::SelectOp>(op) || !isInPlace(operands[0], shapeOf(result)))
      return std::nullopt;
    std::optional<Elementwise> condition = Elementwise::match(operands[0].tensor.getDefiningOp());
    auto compare = condition ? dyn_cast<arith::CmpFOp>(condition->scalar) : nullptr;
    if (!compare)
      return std::nullopt;
    using enum arith::CmpFPredicate;
    bool isGreater = llvm::is_contained({OGT, OGE, UGT, UGE}, compare.getPredicate());
    if (!isGreater && !llvm::is_contained({OLT, OLE, ULT, ULE}, compare.getPredicate()))
      return std::nullopt;
    auto isSame = [](const Operand &a, const Operand &b) {
      std::optional<double> number = uniformOf(a.tensor);
      return number ? number == uniformOf(b.tensor) : a.tensor == b.tensor && a.map == b.map;
    };
    for (unsigned first : {0, 1})
      if (isSame(condition->operands[first], operands[1]) &&
          isSame(condition->operands[1 - first], operands[2]))
        return isGreater == (first == 0);
    return std::nullopt;
  }

  std::optional<Linear> clamp() {
    std::optional<bool> isFloor = takesLarger();
    if (!isFloor)
      return std::nullopt;
    Operand clamped = operands[operands.size() - 2];
    Operand limit = operands.back();
    if (isConstant(clamped.tensor))
      std::swap(clamped, limit);
    std::optional<double> bound = uniformOf(limit.tensor);
    if (!bound)
      return std::nullopt;
    return lowering.linearOf(clamped.tensor)
        .through(clamped.map)
        .clamped(*isFloor ? *bound : -INFINITY, *isFloor ? INFINITY : *bound);
  }

  Lowering &lowering;
  ImplicitLocOpBuilder &builder;
  Operation *op;
  ArrayRef<Operand> operands;
  Value result;
};

} // namespace

bool lowerElementwise(Lowering &lowering, const Elementwise &map, Value result) {
  Value origin = lowering.originOf(map, result);
  if (origin)
    lowering.setOrigin(result, origin);
  if (!isFloat(result))
    return false;
  bool extendsChain = origin && llvm::any_of(map.operands, [&](const Operand &operand) {
                        return lowering.isDeferred(operand.tensor);
                      });
  if (!extendsChain) {
    if (std::optional<Linear> linear = ElementwiseLowering(lowering, map, result).lower()) {
      lowering.define(result, *linear);
      return true;
    }
    // A table would blur the step that a choice may have.
    if (!origin || isa<arith::SelectOp>(map.scalar))
      return false;
  }
  lowering.defer(result);
  if (lowering.plan.isNarrow(result))
    lowering.narrowOf(result);
  return true;
}

} // namespace lockstep::quantize
