// Runs passes through a user's own mlir-opt, one process for each.
#pragma once

#include "golden/judge/Lowering.h"

namespace lockstep {

/// The case's program as the tool prints it in generic form, for a dialect that only the tool has.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>> loadThroughTool(const CaseFiles &files,
                                                                  mlir::MLIRContext *context);

/// With `untrusted`, refuses transform scripts that apply passes: a tool cannot be confined.
llvm::Expected<Lowering> runThroughTool(const CaseFiles &files, mlir::ModuleOp module,
                                        std::vector<Step> steps, bool untrusted);

} // namespace lockstep
