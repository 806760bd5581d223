// Reads the forms that MLIR printed in 2023 and 2024 and has since dropped.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <map>
#include <string>
#include <vector>

namespace lockstep {

/// Changes to a program's text. None adds or removes a line.
class SyntaxEdits {
public:
  /// Rewrites `text` in today's syntax, up to what `completeOldOps` adds.
  static SyntaxEdits modernize(std::string &text);

  bool empty() const { return lines.empty(); }
  /// Turns a position in the rewritten file `name` into the one in the user's.
  mlir::Location restore(mlir::Location location, llvm::StringRef name) const;
  void restoreLocations(mlir::ModuleOp module, llvm::StringRef name) const;

private:
  struct Shift {
    unsigned column = 0; ///< In the user's text.
    unsigned removed = 0, added = 0;
  };
  std::map<unsigned, std::vector<Shift>> lines;
};

/// Gives old ops the operands and block arguments that they have gained. Run it before verifying.
void completeOldOps(mlir::ModuleOp module);

} // namespace lockstep
