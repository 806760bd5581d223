// Records one case.
#pragma once

#include "golden/suites/Record.h"
#include "golden/suites/Verdicts.h"

namespace lockstep::suites {

/// A case with the context that holds it, which has the user's plugins.
struct OpenCase {
  std::unique_ptr<mlir::MLIRContext> context;
  std::optional<Case> source;

  static llvm::Expected<OpenCase> of(CaseFiles files);
};

/// The finding of a check, as a suite tells it.
PathVerdict verdictOfFinding(llvm::StringRef path, const Report &report);

/// Checks the case and, unless that has a finding, writes it with its results to the empty `draft`.
llvm::Error recordCase(llvm::StringRef program, const Options &options, llvm::StringRef draft,
                       CaseVerdict &verdict);

} // namespace lockstep::suites
