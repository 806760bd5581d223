#include "compiler/groups/LoopBuilder.h"

#include "compiler/Passes.h"

using namespace mlir;

namespace lockstep::groups {

AffineExpr LoopBuilder::addVariable(Value value, int64_t extent) {
  variables.push_back(value);
  ranges.extents.push_back(extent);
  return getAffineDimExpr(variables.size() - 1, ranges.context);
}

AffineExpr LoopBuilder::name(AffineExpr index, int64_t extent) {
  return addVariable(valueOf(index), extent);
}

/// Both are in sight of the builder, so one is in sight of the other.
static bool isDefinedBefore(Value first, Value second) {
  if (first.getParentBlock() != second.getParentBlock())
    return first.getParentRegion()->isProperAncestor(second.getParentRegion());
  Operation *later = second.getDefiningOp();
  return later && (!first.getDefiningOp() || first.getDefiningOp()->isBeforeInBlock(later));
}

/// A quotient or a remainder is computed once, as early as it can be.
Value LoopBuilder::atomOf(AffineExpr atom) {
  if (auto variable = dyn_cast<AffineDimExpr>(atom))
    return variables[variable.getPosition()];
  if (Value known = atoms.lookup(atom))
    return known;
  Value value = apply(atom, /*isHoisted=*/true);
  return atoms[atom] = value;
}

Value LoopBuilder::apply(AffineExpr index, bool isHoisted) {
  Values operands;
  std::function<AffineExpr(AffineExpr)> flatten = [&](AffineExpr part) -> AffineExpr {
    if (isa<AffineConstantExpr>(part))
      return part;
    auto binary = dyn_cast<AffineBinaryOpExpr>(part);
    bool isSum = part.getKind() == AffineExprKind::Add || part.getKind() == AffineExprKind::Mul;
    if (isSum || (binary && isHoisted && part == index)) {
      AffineExpr left = flatten(binary.getLHS());
      return getAffineBinaryOpExpr(part.getKind(), left, flatten(binary.getRHS()));
    }
    operands.push_back(atomOf(part));
    return getAffineDimExpr(operands.size() - 1, ranges.context);
  };
  AffineExpr flat = flatten(index);
  if (auto known = dyn_cast<AffineConstantExpr>(flat))
    return arith::ConstantIndexOp::create(builder, known.getValue());
  if (isa<AffineDimExpr>(flat))
    return operands.front();
  OpBuilder::InsertionGuard guard(builder);
  if (isHoisted)
    builder.setInsertionPointAfterValue(*llvm::max_element(operands, isDefinedBefore));
  return affine::AffineApplyOp::create(builder, AffineMap::get(operands.size(), 0, flat), operands);
}

Value LoopBuilder::valueOf(AffineExpr index) { return apply(ranges.simplify(index), false); }

Value LoopBuilder::holds(ArrayRef<AffineExpr> bounds) {
  Value all;
  llvm::SmallDenseSet<AffineExpr> seen;
  for (AffineExpr bound : bounds) {
    Terms terms = ranges.termsOf(bound);
    AffineExpr simple = terms.toAffine(ranges.context);
    if (ranges.of(simple).low >= 0 || !seen.insert(simple).second)
      continue;
    bool isUpper = !terms.multiples.empty() && terms.multiples.front().second < 0;
    AffineExpr varying = simple - terms.constant;
    Value left = valueOf(isUpper ? -varying : varying);
    Value test = arith::CmpIOp::create(
        builder, isUpper ? arith::CmpIPredicate::slt : arith::CmpIPredicate::sge, left,
        arith::ConstantIndexOp::create(builder, isUpper ? terms.constant + 1 : -terms.constant));
    all = all ? arith::AndIOp::create(builder, all, test) : test;
  }
  return all;
}

Values LoopBuilder::where(ArrayRef<AffineExpr> bounds, ValueRange otherwise,
                          function_ref<Values()> body) {
  if (llvm::any_of(bounds,
                   [&](AffineExpr bound) { return ranges.of(ranges.simplify(bound)).high < 0; }))
    return otherwise;
  Value test = holds(bounds);
  if (!test)
    return body();
  auto choice = scf::IfOp::create(builder, otherwise.getTypes(), test, /*addThenBlock=*/true,
                                  /*addElseBlock=*/!otherwise.empty());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(builder, body());
  if (!otherwise.empty()) {
    builder.setInsertionPointToStart(choice.elseBlock());
    scf::YieldOp::create(builder, otherwise);
  }
  return choice.getResults();
}

void LoopBuilder::where(ArrayRef<AffineExpr> bounds, function_ref<void()> body) {
  where(bounds, {}, [&] {
    body();
    return Values();
  });
}

Values LoopBuilder::choose(AffineExpr bound, TypeRange types, function_ref<Values()> body,
                           function_ref<Values()> otherwise) {
  if (ranges.of(ranges.simplify(bound)).high < 0)
    return otherwise();
  Value test = holds(bound);
  if (!test)
    return body();
  auto choice =
      scf::IfOp::create(builder, types, test, /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(builder);
  for (auto [block, fill] :
       {std::pair(choice.thenBlock(), body), {choice.elseBlock(), otherwise}}) {
    builder.setInsertionPointToStart(block);
    scf::YieldOp::create(builder, fill());
  }
  return choice.getResults();
}

AffineExpr LoopBuilder::least(AffineExpr first, AffineExpr second) {
  Interval difference = ranges.of(ranges.simplify(first - second));
  if (difference.high <= 0 || difference.low >= 0)
    return difference.high <= 0 ? first : second;
  int64_t most =
      std::min(ranges.of(ranges.simplify(first)).high, ranges.of(ranges.simplify(second)).high);
  Value left = valueOf(first);
  return addVariable(arith::MinSIOp::create(builder, left, valueOf(second)), most + 1);
}

Values LoopBuilder::loop(AffineExpr trips, ValueRange starts,
                         function_ref<Values(AffineExpr, ValueRange)> body,
                         const NamedAttrList &attributes) {
  Interval range = ranges.of(ranges.simplify(trips));
  if (range.high <= 0)
    return starts;
  if (range.low == 1 && range.high == 1)
    return body(constant(0), starts);
  Value zero = valueOf(constant(0));
  Value end = valueOf(trips);
  auto op = scf::ForOp::create(builder, zero, end, valueOf(constant(1)), starts,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  op->setDiscardableAttrs(attributes);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  AffineExpr counter = addVariable(op.getInductionVar(), range.high);
  scf::YieldOp::create(builder, body(counter, op.getRegionIterArgs()));
  return op.getResults();
}

void LoopBuilder::loop(AffineExpr trips, function_ref<void(AffineExpr)> body) {
  loop(trips, {}, [&](AffineExpr counter, ValueRange) {
    body(counter);
    return Values();
  });
}

Value LoopBuilder::bufferOf(Value source, bool isFlat) {
  if (Value known = buffers[isFlat].lookup(source))
    return known;
  ImplicitLocOpBuilder host(builder.getLoc(), frame);
  auto type = cast<ShapedType>(source.getType());
  Value buffer = isFlat ? bufferOf(source, false) : source;
  int64_t count = type.getNumElements();
  if (isFlat && type.getRank() != 1)
    buffer = memref::ReinterpretCastOp::create(host, MemRefType::get(count, type.getElementType()),
                                               buffer, 0, {count}, {1});
  else if (isa<TensorType>(buffer.getType()))
    buffer = bufferization::ToBufferOp::create(
        host, MemRefType::get(type.getShape(), type.getElementType()), source, /*read_only=*/true);
  return buffers[isFlat][source] = buffer;
}

} // namespace lockstep::groups
