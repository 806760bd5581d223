// What the folders of all hardware targets have in common.
#pragma once

#include "compiler/Target.h"
#include "compiler/hardware/verilog/Design.h"
#include "semantics/ir/Manifest.h"

namespace lockstep::hardware {

/// Writes the external weights for the bench, and the code of the host's steps. Gives a manifest
/// with the tensors, the board, `kernels`, `steps` and the `bench`'s `cycle_limit`, for the target
/// to complete and write.
llvm::Expected<Manifest> describeSystem(llvm::StringRef target, mlir::FunctionOpInterface entry,
                                        const System &system, const Board &board,
                                        const CompileOptions &options, llvm::StringRef folder);

} // namespace lockstep::hardware
