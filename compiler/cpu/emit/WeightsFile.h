// The weights of a compiled program, in a file of their own: LLVM never sees their data.
#pragma once

#include "semantics/ir/Manifest.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace lockstep::cpu {

class WeightsFile {
public:
  /// Lays out the weights that `entry` reads, in the order of their first uses.
  explicit WeightsFile(mlir::LLVM::LLVMFuncOp entry);

  const std::vector<ManifestBuffer> &entries() const { return described; }
  /// The file as one buffer.
  ManifestBuffer whole() const;

  /// Makes the entry find its weights at `contents`, and removes the globals that held them.
  void readFrom(mlir::Value contents) const;
  llvm::Error write(llvm::StringRef path) const;

private:
  mlir::LLVM::LLVMFuncOp entry;
  std::vector<mlir::DenseResourceElementsAttr> weights;
  std::vector<ManifestBuffer> described;
  llvm::DenseMap<mlir::StringAttr, int64_t> offsets; ///< By the global's name.
  int64_t bytes = 0;
};

} // namespace lockstep::cpu
