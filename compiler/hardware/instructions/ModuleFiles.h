// The SystemVerilog files of the user's modules that a design instantiates.
#pragma once

#include "compiler/hardware/verilog/Modules.h"

namespace lockstep::hardware {

/// Checks them, and adds them to `files`, which has all of ours. They come from the files of
/// declarations alone, so that a program cannot name a file to be read.
llvm::Error addModuleFiles(mlir::ModuleOp module, llvm::ArrayRef<std::string> intrinsics,
                           FileTexts &files);

} // namespace lockstep::hardware
