#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;

namespace lockstep::hardware {

Value buildElementwise(OpBuilder &builder, Location location, RankedTensorType type,
                       ValueRange inputs, ElementBuilder element, ArrayRef<AffineMap> maps) {
  SmallVector<AffineMap> allMaps(maps);
  allMaps.resize(inputs.size() + 1, builder.getMultiDimIdentityMap(type.getRank()));
  Value empty = tensor::EmptyOp::create(builder, location, type, ValueRange());
  return linalg::GenericOp::create(
             builder, location, type, inputs, empty, allMaps,
             SmallVector<utils::IteratorType>(type.getRank(), utils::IteratorType::parallel),
             [&](OpBuilder &inner, Location, ValueRange arguments) {
               linalg::YieldOp::create(inner, location, element(inner, arguments));
             })
      .getResult(0);
}

Value buildCopy(OpBuilder &builder, Location location, Value tensor) {
  return buildElementwise(builder, NameLoc::get(builder.getStringAttr("copy"), location),
                          cast<RankedTensorType>(tensor.getType()), tensor,
                          [](OpBuilder &, ValueRange elements) { return elements[0]; });
}

SmallVector<Value> buildIndices(OpBuilder &builder, Location location, int64_t count) {
  SmallVector<Value> indices;
  for (int64_t loop = 0; loop < count; ++loop)
    indices.push_back(linalg::IndexOp::create(builder, location, loop));
  return indices;
}

static Value buildBoth(OpBuilder &builder, Location location, Value first, Value second) {
  if (!first || !second)
    return first ? first : second;
  return arith::AndIOp::create(builder, location, first, second);
}

Value buildInRange(OpBuilder &builder, Location location, Value index, int64_t begin, int64_t end,
                   int64_t extent) {
  auto compare = [&](arith::CmpIPredicate predicate, int64_t bound) -> Value {
    return arith::CmpIOp::create(builder, location, predicate, index,
                                 indexConstant(builder, location, bound));
  };
  Value above = begin > 0 ? compare(arith::CmpIPredicate::sge, begin) : Value();
  Value below = end < extent ? compare(arith::CmpIPredicate::slt, end) : Value();
  return buildBoth(builder, location, above, below);
}

Value buildChoice(OpBuilder &builder, Location location, ArrayRef<Value> conditions, Value inside,
                  Value outside) {
  Value all;
  for (Value condition : conditions)
    all = buildBoth(builder, location, all, condition);
  return all ? arith::SelectOp::create(builder, location, all, inside, outside) : inside;
}

TypedAttr constantPadding(tensor::PadOp pad) {
  auto isNegative = [](int64_t amount) { return amount < 0; }; // Dynamic amounts are too.
  TypedAttr value;
  Value yielded = pad.getConstantPaddingValue();
  if (!yielded || !matchPattern(yielded, m_Constant(&value)) ||
      llvm::any_of(pad.getStaticLow(), isNegative) || llvm::any_of(pad.getStaticHigh(), isNegative))
    return nullptr;
  return value;
}

} // namespace lockstep::hardware
