// Carries successive forms of a program from a forked child to its parent, as bytecode.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir {
class DialectBytecodeReader;
} // namespace mlir

namespace lockstep {

/// Make it before the fork. Each side numbers the constants that it has seen in the same order, so
/// a constant crosses once at most, and the source's weights never do. New weights cross in a file
/// in memory that both sides have open.
class FormChannel {
public:
  explicit FormChannel(mlir::ModuleOp source);
  FormChannel(const FormChannel &) = delete;
  FormChannel &operator=(const FormChannel &) = delete;
  ~FormChannel();

  /// Renames each resource whose data has changed since the last call, so that it crosses again. A
  /// pass can change the data without touching the IR.
  void renameAltered(mlir::ModuleOp form);
  /// Empty if the form cannot be written.
  std::string encode(mlir::ModuleOp form);
  llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> decode(llvm::StringRef bytes);

private:
  void remember(mlir::ModuleOp form);
  void shareNewWeights(mlir::ModuleOp form);
  mlir::Attribute readWeight(mlir::DialectBytecodeReader &reader);

  mlir::MLIRContext *context;
  llvm::MapVector<mlir::Attribute, uint64_t> constants;
  llvm::DenseMap<const void *, uint64_t> resourceHashes;
  int sharedFile;
  llvm::DenseMap<const void *, uint64_t> sharedOffsets;    ///< In the child, by resource.
  llvm::DenseMap<uint64_t, mlir::Attribute> sharedWeights; ///< In the parent, by offset.
};

} // namespace lockstep
