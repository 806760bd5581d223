// The folder that `compile --target hls` writes.
#pragma once

#include "compiler/Target.h"
#include "semantics/ir/Board.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lockstep::hardware::hls {

llvm::Error writeFolder(mlir::FunctionOpInterface entry, const Board &board, llvm::StringRef folder,
                        const CompileOptions &options);

} // namespace lockstep::hardware::hls
