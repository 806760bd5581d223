// How an intrinsic's operands reach a C function.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"

#include "llvm/IR/IRBuilder.h"

namespace lockstep::cpu {

/// Calls it with the arguments of `standIn`. A memref becomes a pointer to its first element, then
/// its dynamic sizes, then its dynamic strides.
llvm::Value *callC(llvm::IRBuilder<> &builder, llvm::Function &standIn,
                   const intrinsics::Declaration &declaration);

} // namespace lockstep::cpu
