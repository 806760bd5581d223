// How a kernel is to be built. A directive changes no value; docs/functions.md lists them.
#pragma once

#include "mlir/IR/Operation.h"

namespace lockstep::dataflow {

/// A dictionary of the directives below, until they become `dataflow.pragma` ops.
inline constexpr llvm::StringLiteral directivesAttribute = "dataflow.directives";

inline constexpr llvm::StringLiteral regionDirective = "dataflow";
inline constexpr llvm::StringLiteral pipelineDirective = "pipeline";
inline constexpr llvm::StringLiteral unrollDirective = "unroll";
inline constexpr llvm::StringLiteral partitionDirective = "array_partition";
inline constexpr llvm::StringLiteral storageDirective = "bind_storage";

enum class Storage : uint8_t { Lutram, Bram, Uram };
inline constexpr std::array<llvm::StringLiteral, 3> storageNames{"lutram", "bram", "uram"};

/// From the op's dictionary or from a pragma. Null if it has none of that name.
mlir::Attribute directiveOf(mlir::Operation *op, llvm::StringRef name);

/// Puts it in the op's dictionary, in place of any earlier one.
void setDirective(mlir::Operation *op, llvm::StringRef name, mlir::Attribute value);

std::optional<Storage> storageOf(mlir::Operation *op);

} // namespace lockstep::dataflow
