// What a step did to a program's floats, besides moving ops around.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// Whether `after` has fewer math functions or divisions, has folded arithmetic, or takes floats
/// apart in other places. If not, a correct step left the program the same function of real
/// numbers, but for the rounding of new constants.
bool mayApproximate(mlir::ModuleOp before, mlir::ModuleOp after);

/// Whether `after` reads floats as bits in more places. Such code relies on its type's rounding, as
/// an expanded `exp` does, and means something else in f64.
bool reliesOnBits(mlir::ModuleOp before, mlir::ModuleOp after);

/// The float constants that `module` has and `other` lacks, zero aside. Nothing if one of them is
/// held by another op than `arith.constant`.
std::optional<llvm::DenseSet<mlir::Attribute>> constantsMissingFrom(mlir::ModuleOp other,
                                                                    mlir::ModuleOp module);

/// Whether `after` rounds to a coarse type in more places than `before`.
bool narrows(mlir::ModuleOp before, mlir::ModuleOp after);

} // namespace lockstep
