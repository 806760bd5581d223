// Puts back the large constants that a printer left out.
#pragma once

#include "semantics/ir/Problem.h"

#include "mlir/IR/BuiltinOps.h"

namespace lockstep {

/// In rising order of risk.
enum class Restoration : uint8_t {
  None,
  ByType,  ///< Each had one match in the source.
  ByOrder, ///< Some were told from others of their type by the order of their first uses.
};

/// Gives each constant of `form` that has no data the value of its match in `source`, which may be
/// null. Fails as `Unsupported` where there is none.
llvm::Expected<Restoration> restoreElided(mlir::ModuleOp form, mlir::ModuleOp source);

/// Whether the same kinds of op use tensor constants of the same types in both forms. If not, a
/// pass may have computed new values that look like the old ones when elided.
bool useConstantsAlike(mlir::ModuleOp before, mlir::ModuleOp after);

} // namespace lockstep
