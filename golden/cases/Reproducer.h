// Saves a case so that someone else can see the same finding or fault.
#pragma once

#include "golden/cases/Case.h"

namespace lockstep {

/// Copies the case into `folder` with its options, replacing an earlier reproducer and nothing
/// else.
llvm::Error copyCase(const CaseFiles &files, llvm::StringRef folder);

/// Writes `PREFIX_N.npy` for each tensor.
llvm::Error writeTensors(llvm::StringRef folder, llvm::StringRef prefix,
                         llvm::ArrayRef<Tensor> tensors);

/// Writes text that parses again, unless the IR is invalid.
llvm::Error writeProgram(llvm::StringRef path, mlir::ModuleOp module);

/// A new folder that outlives the command, for when the user named none.
llvm::Expected<std::string> createReproducerFolder();

} // namespace lockstep
