// The folder that `compile --target rtl` writes.
#pragma once

#include "compiler/Target.h"
#include "semantics/ir/Board.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lockstep::hardware {

/// Writes the design, its cells, a test bench and the manifest, from a scheduled entry.
llvm::Error writeVerilogFolder(mlir::FunctionOpInterface entry, const Board &board,
                               llvm::StringRef folder, const CompileOptions &options = {});

} // namespace lockstep::hardware
