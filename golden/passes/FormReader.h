// Reads the successive forms of one program that another compiler printed.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace lockstep {

/// Where a text stands in a larger file.
struct TextPlace {
  std::string file;
  unsigned line = 1;
};

/// Shares resources between the forms by name: a function is printed without those that it uses.
class FormReader {
public:
  /// `source` may be null.
  FormReader(mlir::MLIRContext *context, mlir::ModuleOp source);

  /// Parses one op, and does not verify it. With `relocate`, every op's location is its place in
  /// the file, even where the text gives it another.
  llvm::Expected<mlir::OwningOpRef<mlir::Operation *>> read(llvm::StringRef text,
                                                            const TextPlace &place, bool relocate);
  /// Gives an op whose resources were all renamed those of the earlier forms, where they are equal.
  void shareResources(mlir::Operation *op);
  /// Takes from a later form the data of resources that have none yet.
  void readAhead(llvm::StringRef text);

private:
  llvm::Expected<mlir::OwningOpRef<mlir::Operation *>> parse(llvm::StringRef text,
                                                             const TextPlace &place, bool relocate);
  mlir::DenseResourceElementsHandle share(mlir::DenseResourceElementsHandle fresh);

  mlir::MLIRContext *context;
  llvm::StringMap<mlir::DenseResourceElementsHandle> resources;
  bool isAhead = false;
};

/// Fails as `Unsupported`, since the compiler that printed it may follow other rules.
llvm::Error verifyForeignForm(mlir::ModuleOp form);

} // namespace lockstep
