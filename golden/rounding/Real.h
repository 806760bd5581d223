// f64 values in IR under construction, with the operators that Tracked.h's rules are written in.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Builders.h"

namespace lockstep::rounding {

/// An f64 or a condition, or a statically shaped array of either.
struct Real {
  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value ir;

  template <typename Op, typename... Arguments>
  Real make(Arguments... arguments) const {
    return {builder, Op::create(*builder, arguments...)};
  }
  template <typename Op>
  Real with(Real other) const {
    return make<Op>(ir, other.ir);
  }
  Real compare(mlir::arith::CmpFPredicate predicate, Real other) const {
    return make<mlir::arith::CmpFOp>(predicate, ir, other.ir);
  }
};

inline Real operator+(Real a, Real b) { return a.with<mlir::arith::AddFOp>(b); }
inline Real operator-(Real a, Real b) { return a.with<mlir::arith::SubFOp>(b); }
inline Real operator*(Real a, Real b) { return a.with<mlir::arith::MulFOp>(b); }
inline Real operator/(Real a, Real b) { return a.with<mlir::arith::DivFOp>(b); }
inline Real operator&&(Real a, Real b) { return a.with<mlir::arith::AndIOp>(b); }
inline Real operator||(Real a, Real b) { return a.with<mlir::arith::OrIOp>(b); }
inline Real operator==(Real a, Real b) { return a.compare(mlir::arith::CmpFPredicate::OEQ, b); }
inline Real operator<=(Real a, Real b) { return a.compare(mlir::arith::CmpFPredicate::OLE, b); }
inline Real operator<(Real a, Real b) { return a.compare(mlir::arith::CmpFPredicate::OLT, b); }

inline Real constantLike(Real like, double value) {
  mlir::TypedAttr attribute = like.builder->getF64FloatAttr(value);
  if (auto shaped = llvm::dyn_cast<mlir::ShapedType>(like.ir.getType()))
    attribute = mlir::DenseElementsAttr::get(shaped, value);
  return like.make<mlir::arith::ConstantOp>(attribute);
}

inline Real magnitudeOf(Real x) { return x.make<mlir::math::AbsFOp>(x.ir); }
inline Real isWhole(Real x) { return x == x.make<mlir::math::FloorOp>(x.ir); }
/// NaN if either is.
inline Real larger(Real a, Real b) { return a.with<mlir::arith::MaximumFOp>(b); }
inline Real choose(Real condition, Real yes, Real no) {
  return yes.make<mlir::arith::SelectOp>(condition.ir, yes.ir, no.ir);
}

} // namespace lockstep::rounding
