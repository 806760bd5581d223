// Whether a processor can run an intrinsic's implementation.
#pragma once

#include "compiler/cpu/Machine.h"
#include "compiler/intrinsics/declarations/Declaration.h"

#include "llvm/IR/Module.h"

namespace lockstep::cpu {

inline constexpr llvm::StringLiteral implementationSymbol = "lockstep.implementation";

/// A module that exports `implementationSymbol` alone. The declaration's kind is `Ir`.
llvm::Expected<std::unique_ptr<llvm::Module>>
translateImplementation(const intrinsics::Declaration &declaration, llvm::LLVMContext &context,
                        const Machine &machine);

/// Checks the target and the features. LLVM ends the process on an instruction that the processor
/// lacks, so a user's code is first compiled alone, in a child.
llvm::Error vetImplementation(const intrinsics::Declaration &declaration, const Machine &machine);

} // namespace lockstep::cpu
