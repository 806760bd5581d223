// Small steps that several passes share.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/PassManager.h"

namespace lockstep {

/// Every op of a kind under `root`, inner ones first, so that the caller may replace them.
template <typename OpType>
llvm::SmallVector<OpType> collect(mlir::Operation *root) {
  llvm::SmallVector<OpType> found;
  root->walk([&](OpType op) { found.push_back(op); });
  return found;
}

/// The first op under `root`, in the order of the text, that `matches`; or null.
mlir::Operation *findOp(mlir::Operation *root, llvm::function_ref<bool(mlir::Operation *)> matches);

/// `findEntry`, with its failure as a diagnostic and a null result.
mlir::FunctionOpInterface entryOrDiagnose(mlir::ModuleOp module, llvm::StringRef name);

/// Passes on a module, from text that is known to parse.
mlir::OpPassManager parsePipeline(llvm::StringRef text);

/// Applies `patterns` and nothing else: upstream's folds round math functions their own way.
void applyWithoutFolding(mlir::Operation *root, mlir::RewritePatternSet &&patterns);

/// Removes repeated and unused ops. Unlike `canonicalize`, it rewrites nothing.
void removeRedundantOps(mlir::Operation *root);

/// `element` in the shape of `like`, which is a scalar or a vector.
mlir::Type withElement(mlir::Type like, mlir::Type element);

} // namespace lockstep
