// What a design takes with our cells, at the vendor's rates, and under Yosys.
#pragma once

#include "golden/cases/Case.h"
#include "golden/report/Report.h"

namespace lockstep {

/// Adds those to an estimate's report. Yosys only runs with `--synthesize`.
llvm::Error addCosts(const Case &source, const Target &target, mlir::ModuleOp lowered,
                     Report &report);

} // namespace lockstep
