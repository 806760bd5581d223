// Compiles what runs on the host, through the CPU pipeline.
#pragma once

#include "compiler/Target.h"
#include "semantics/ir/Board.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lockstep::hardware {

/// Writes a CPU target's folder for a host function, and gives its symbol. The code equals the
/// function bit for bit.
llvm::Expected<std::string> writeHostCode(mlir::func::FuncOp function, const Board &board,
                                          const CompileOptions &options, llvm::StringRef folder);

} // namespace lockstep::hardware
