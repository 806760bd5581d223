#include "compiler/hardware/FloatOperators.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lockstep::hardware {

using Core = Board::FloatOperator Board::Floats::*;

/// The cores that the op runs through, one after the other. Work on the sign bit takes none.
static std::optional<SmallVector<Core, 2>> coresOf(Operation *op) {
  using Floats = Board::Floats;
  if (isa<arith::NegFOp, math::AbsFOp, math::CopySignOp>(op))
    return SmallVector<Core, 2>();
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    return {{&Floats::add}};
  if (isa<arith::MulFOp>(op))
    return {{&Floats::multiply}};
  if (isa<math::FmaOp>(op))
    return {{&Floats::multiply, &Floats::add}};
  if (isa<arith::DivFOp>(op))
    return {{&Floats::divide}};
  if (isa<math::SqrtOp>(op))
    return {{&Floats::sqrt}};
  if (isa<arith::CmpFOp, arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
          math::IsNaNOp, math::IsInfOp, math::IsFiniteOp, math::IsNormalOp>(op))
    return {{&Floats::compare}};
  if (isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp, arith::FPToSIOp,
          arith::FPToUIOp, math::FloorOp, math::CeilOp, math::RoundOp, math::RoundEvenOp,
          math::TruncOp>(op))
    return {{&Floats::convert}};
  return std::nullopt;
}

/// Widest first.
static SmallVector<FloatType> floatTypesOf(Operation *op) {
  SmallVector<FloatType> types;
  for (Type type : llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (auto real = dyn_cast<FloatType>(getElementTypeOrSelf(type)))
      types.push_back(real);
  llvm::sort(types, [](FloatType a, FloatType b) { return a.getWidth() > b.getWidth(); });
  return types;
}

bool isFloatOperator(Operation *op) {
  return coresOf(op) &&
         llvm::all_of(floatTypesOf(op),
                      llvm::IsaPred<Float16Type, BFloat16Type, Float32Type, Float64Type>);
}

StringRef floatCellName(Operation *op) {
  auto named = [](StringRef name) { return [name](Operation *) { return name; }; };
  return TypeSwitch<Operation *, StringRef>(op)
      .Case<arith::AddFOp, arith::SubFOp>(named("add"))
      .Case<arith::MulFOp>(named("multiply"))
      .Case<math::FmaOp>(named("fma"))
      .Case<arith::DivFOp>(named("divide"))
      .Case<math::SqrtOp>(named("sqrt"))
      .Case<arith::CmpFOp>(named("compare"))
      .Case<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp>(
          named("extremum"))
      .Case<math::IsNaNOp, math::IsInfOp, math::IsFiniteOp, math::IsNormalOp>(named("classify"))
      .Case<math::FloorOp, math::CeilOp, math::TruncOp, math::RoundOp, math::RoundEvenOp>(
          named("whole"))
      .Case<arith::ExtFOp, arith::TruncFOp>(named("resize"))
      .Case<arith::SIToFPOp, arith::UIToFPOp>(named("from_integer"))
      .Case<arith::FPToSIOp, arith::FPToUIOp>(named("to_integer"))
      .Default(named(""));
}

Board::FloatOperator floatOperator(Operation *op, const Board &board) {
  FloatType type = floatTypesOf(op).front();
  const Board::Floats &narrow = type.isBF16() ? board.bf16 : board.f16;
  const Board::Floats &wide = type.isF64() ? board.f64 : board.f32;
  const Board::Floats &floats = type.getWidth() == 16 ? narrow : wide;
  Board::FloatOperator total;
  for (Core core : coresOf(op).value_or(SmallVector<Core, 2>())) {
    total.latency += (floats.*core).latency;
    total.cost += (floats.*core).cost;
  }
  return total;
}

} // namespace lockstep::hardware
