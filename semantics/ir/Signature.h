// What a program takes and gives, at any level of lowering.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lockstep {

/// Holds the source's function type on an entry whose calling convention has been lowered. Such an
/// entry returns nothing. It takes a buffer (a memref or a pointer) for each source argument, then
/// one for each source result. A scalar travels in a buffer of rank 0.
inline constexpr llvm::StringLiteral signatureAttribute = "lockstep.signature";

/// May hold, on an `llvm.func`, the function type from which upstream's lowering made it.
inline constexpr llvm::StringLiteral loweredFromAttribute = "lockstep.lowered_from";

/// Begins the name of the wrapper that upstream's lowering gives a function for C callers.
inline constexpr llvm::StringLiteral wrapperPrefix = "_mlir_ciface_";

struct Signature {
  /// The source's arguments. Scalars have rank 0. Dimensions may be dynamic.
  llvm::SmallVector<mlir::RankedTensorType> inputs;
  /// The source's results, then each memref argument as the program leaves it.
  llvm::SmallVector<mlir::RankedTensorType> outputs;
  /// The positions in `inputs` of those memref arguments.
  llvm::SmallVector<unsigned> updatedInputs;
};

/// The function called `name`; with no name, `main`, or else the only public function.
llvm::Expected<mlir::FunctionOpInterface> findEntry(mlir::ModuleOp module, llvm::StringRef name);

/// Fails on an argument or result that is no integer, index or float, nor a ranked array of them.
llvm::Expected<Signature> signatureOf(mlir::FunctionOpInterface entry,
                                      std::optional<mlir::FunctionType> beforeLowering = {});

/// For an `llvm.func` under upstream's calling conventions, its `loweredFromAttribute` or else
/// `hint`. Null for every other entry.
mlir::FunctionType typeBeforeLowering(mlir::FunctionOpInterface entry,
                                      std::optional<mlir::FunctionType> hint);

} // namespace lockstep
