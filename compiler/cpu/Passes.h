// The passes of the CPU pipeline. Passes.td describes each.
#pragma once

#include "compiler/Passes.h"

namespace lockstep::cpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/cpu/Passes.h.inc"

/// The global that `lockstep-plan-workspace` leaves and the emitter turns into an argument.
inline constexpr llvm::StringLiteral workspaceSymbol = "lockstep.workspace";
inline constexpr int64_t workspaceAlignment = 64;

/// On a kernel's `scf.parallel`, whose iterations are for a thread each. Later on the function that
/// runs them one after another, with their number.
inline constexpr llvm::StringLiteral threadsAttribute = "lockstep.threads";

/// Builds before `op`, one of those that upstream has no conversion for. Null for any other op.
mlir::Value expandExactMath(mlir::Operation *op);

/// Whether `lockstep-pin-floats` would change `op`.
bool leavesFloatChoice(mlir::Operation *op);

} // namespace lockstep::cpu
