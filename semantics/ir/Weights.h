// Weights: `dense_resource` constants whose data is kept out of the IR, in weights.safetensors.
#pragma once

#include "semantics/ir/Problem.h"
#include "semantics/ir/Tensor.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace lockstep {

inline constexpr llvm::StringLiteral weightsFileName = "weights.safetensors";

/// The path that the weights of the file `program` have, whether or not it exists.
std::string weightsBeside(llvm::StringRef program);

/// Maps the file, and gives its arrays to the resources of their names that have no data. Each key
/// in `module` ends in a `_N` that is no part of the name if `areRenamed`.
llvm::Error attachWeights(mlir::ModuleOp module, llvm::StringRef path, bool areRenamed = false);

/// A new weight, called `name` or, if that is taken, `name_N`.
mlir::DenseResourceElementsAttr createWeight(llvm::StringRef name, Tensor value);
/// The same, of bytes that `owner` keeps alive.
mlir::DenseResourceElementsAttr createWeight(llvm::StringRef name, mlir::ShapedType type,
                                             llvm::StringRef data,
                                             std::shared_ptr<const void> owner);

/// Whether the attribute is a resource that was attached or created here, and not altered since.
bool isWeight(mlir::Attribute attribute);
bool isWeight(mlir::DenseResourceElementsHandle handle);

/// The bytes of a resource. Empty if it has none.
llvm::ArrayRef<char> dataOf(mlir::DenseResourceElementsAttr resource);

/// One use of each resource under `root`, in order. `weightsOf` gives only the weights.
llvm::SmallVector<mlir::DenseResourceElementsAttr> resourcesOf(mlir::Operation *root);
llvm::SmallVector<mlir::DenseResourceElementsAttr> weightsOf(mlir::Operation *root);

/// Prints weights by name alone, and other resources with their data.
void printWithoutWeights(mlir::ModuleOp module, llvm::raw_ostream &os,
                         mlir::OpPrintingFlags flags = {});

/// Sees to it that the file at `path` holds the module's weights, if it has any. Arrays of other
/// names stay, since the forms in a folder share the file.
llvm::Error saveWeights(mlir::ModuleOp module, llvm::StringRef path);

} // namespace lockstep
