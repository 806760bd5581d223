// What stands for each float op when a program is retyped as integers.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

class IntegerForms {
public:
  IntegerForms(mlir::IntegerType type, unsigned constantBits)
      : integer(type), constantBits(constantBits) {}

  mlir::IntegerType type() const { return integer; }

  /// Builds before `op`, a scalar float op or a constant whose values have been retyped already.
  mlir::Value of(mlir::Operation *op) const;

private:
  mlir::Value constant(mlir::ImplicitLocOpBuilder &builder, mlir::arith::ConstantOp op) const;
  mlir::Value function(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op) const;
  mlir::Value throughFloats(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op) const;

  mlir::IntegerType integer;
  unsigned constantBits;
};

} // namespace lockstep::hardware
