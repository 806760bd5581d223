// The folder of a program whose layers share hardware.
#pragma once

#include "compiler/hardware/PassSupport.h"

namespace lockstep::hardware {

using DesignWriter =
    llvm::function_ref<llvm::Error(mlir::FunctionOpInterface design, llvm::StringRef folder)>;

/// Gives each part of a sequence a folder of its own, and writes the weights and the calls beside
/// them. Any other entry is the one design.
llvm::Error writeDesigns(llvm::StringRef target, mlir::FunctionOpInterface entry,
                         const Board &board, llvm::StringRef folder, DesignWriter write);

} // namespace lockstep::hardware
