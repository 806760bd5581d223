// The passes of the CPU pipeline. Passes.td describes each.
#pragma once

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

namespace lockstep::cpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/cpu/Passes.h.inc"

/// The global that `lockstep-plan-workspace` leaves and the emitter turns into an argument.
inline constexpr llvm::StringLiteral workspaceSymbol = "lockstep.workspace";
inline constexpr int64_t workspaceAlignment = 64;

/// Whether `lockstep-call-libm` replaces `op`.
bool isApproximatedMath(mlir::Operation *op);

/// Whether `lockstep-call-libm` may call a function of this name.
bool isLibmFunction(llvm::StringRef name);

/// Whether `lockstep-pin-floats` would change `op`.
bool leavesFloatChoice(mlir::Operation *op);

} // namespace lockstep::cpu
