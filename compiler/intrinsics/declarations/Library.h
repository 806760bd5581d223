// The declarations of some files.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"
#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"

#include <deque>

namespace lockstep::intrinsics {

class Library {
public:
  /// Checks all that needs no target. `builtIns` names families, as `builtInFamilies` gives them.
  static llvm::Expected<Library> load(mlir::MLIRContext *context, llvm::ArrayRef<std::string> files,
                                      llvm::ArrayRef<std::string> builtIns = {});
  /// The user's files, and the built-in families of which `module` has a stand-in.
  static llvm::Expected<Library> loadFor(mlir::ModuleOp module, llvm::ArrayRef<std::string> files);

  /// The user's come first.
  const std::deque<Declaration> &declarations() const { return all; }
  const Declaration *find(llvm::StringRef name) const;

private:
  llvm::Error add(mlir::MLIRContext *context, llvm::StringRef text, llvm::StringRef path,
                  bool isBuiltIn);

  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> modules;
  std::deque<Declaration> all;
};

} // namespace lockstep::intrinsics
