// The `lockstep.*` attributes of a file of declarations.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"
#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep::intrinsics {

inline constexpr llvm::StringLiteral intrinsicAttribute = "lockstep.intrinsic";
inline constexpr llvm::StringLiteral spaceAttribute = "lockstep.space";
inline constexpr llvm::StringLiteral stridesAttribute = "lockstep.strides";

/// Bad input at `function`. The text goes on from its name.
llvm::Error badDeclaration(mlir::func::FuncOp function, const llvm::Twine &text);

/// Refuses one that is misspelt or misplaced, and a file of a later format.
llvm::Error checkAttributeNames(mlir::ModuleOp module);

/// `siblings` are the declarations of its file, which lies in `folder`.
llvm::Error readAttributes(Declaration &declaration, llvm::ArrayRef<Declaration *> siblings,
                           llvm::StringRef folder);

} // namespace lockstep::intrinsics
