// Puts the intrinsics' implementations in the place of their stand-ins.
#pragma once

#include "compiler/cpu/Machine.h"
#include "compiler/intrinsics/declarations/Library.h"
#include "semantics/ir/CToolchain.h"

namespace llvm {
class Function;
}

namespace lockstep::intrinsics {
struct LaneProducts;
} // namespace lockstep::intrinsics

namespace lockstep::cpu {

/// The best that the processor has, or null.
const intrinsics::LaneProducts *laneProductsOf(const Machine &machine);

std::vector<std::string> builtInsOf(const Machine &machine);

/// What `function` stands in for. Null if it is no stand-in.
llvm::Expected<const intrinsics::Declaration *> declarationOf(mlir::FunctionOpInterface function,
                                                              const intrinsics::Library &library);

class LinkedImplementations {
public:
  /// `code` is the translation of `module`, and still has its names. The implementations come from
  /// `files` and the built-ins alone, so that a program cannot bring code of its own to be linked.
  static llvm::Expected<LinkedImplementations> find(mlir::ModuleOp module, llvm::Module &code,
                                                    llvm::ArrayRef<std::string> files);

  llvm::Error link(const Machine &machine) const;

  /// Copies the C files that the code now calls into `folder`.
  llvm::Expected<std::vector<LinkedSource>> copySources(llvm::StringRef folder) const;

private:
  intrinsics::Library library;
  std::vector<std::pair<llvm::Function *, const intrinsics::Declaration *>> standIns;
};

} // namespace lockstep::cpu
