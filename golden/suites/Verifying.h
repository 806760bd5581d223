// Compares one case of a suite with its record.
#pragma once

#include "golden/Options.h"
#include "golden/suites/Verdicts.h"

namespace lockstep::suites {

/// How far cycles may move, either way.
struct CycleSlack {
  double amount = 0;
  bool isPercent = false;

  /// `40` or `2.5%`.
  static llvm::Expected<CycleSlack> parse(llvm::StringRef text);
  bool allows(int64_t recorded, int64_t actual) const;
};

/// Of `options`, `paths` picks among the recorded ones, `cpu` is the processor to run on, and
/// `pipeline` vouches for a recorded one with the same text. If something needs an update and
/// `draft` is not empty, the updated case is written there.
llvm::Error verifyCase(llvm::StringRef folder, const Options &options, CycleSlack slack,
                       llvm::StringRef draft, CaseVerdict &verdict);

} // namespace lockstep::suites
