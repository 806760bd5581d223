// What a finding's reproducer holds.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/report/Report.h"

namespace lockstep {

struct Evidence {
  const CaseFiles &files;
  mlir::ModuleOp source;                       ///< The form that checking started from, if any.
  const std::vector<Tensor> *inputs = nullptr; ///< Those that showed the finding.
  const Lowering *lowering = nullptr;
  llvm::ArrayRef<size_t> suspects; ///< Steps of `lowering`, in order.
};

/// Makes the path's outcome the report's blame, unless it has one, and saves the reproducer if a
/// folder was named. `inputs` names the input set.
void fileBlame(Report &report, BlameKind kind, const PathReport &path, llvm::StringRef inputs,
               const Evidence &evidence);

} // namespace lockstep
