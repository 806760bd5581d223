// Tells the user what their declarations are for, and what became of them.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"
#include "golden/cases/Case.h"
#include "golden/report/Report.h"

namespace lockstep {

inline constexpr llvm::StringLiteral mappingPass = "lockstep-map-intrinsics";

/// Reads the files of `--intrinsics` before any of `paths` runs. Fails if one is wrong, or if no
/// declaration is for any of the paths. One that some path cannot use gets a note or a warning.
llvm::Error checkDeclarations(const Case &source, llvm::ArrayRef<std::string> paths,
                              Report &report);

/// What does the work on the path, such as an LLVM intrinsic's name. Empty where the meaning stands
/// in.
std::string implementationOn(const intrinsics::Declaration &declaration, llvm::StringRef path);

/// Adds the uses and the refusals that `form` records.
llvm::Error reportUses(const CaseFiles &files, llvm::StringRef path, mlir::ModuleOp form,
                       Report &report);

} // namespace lockstep
