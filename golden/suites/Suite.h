// A regression suite: a folder of cases, each with the results that it gave when it was recorded.
#pragma once

#include "golden/batch/Batch.h"
#include "golden/suites/Recording.h"
#include "golden/suites/Verifying.h"

namespace lockstep::suites {

struct SuiteRequest {
  std::string suite;
  /// To record, programs. Otherwise the names of cases, or none for all.
  std::vector<std::string> cases;
  Options options;
  std::string name;     ///< For a single recorded case.
  bool replace = false; ///< Whether recording may replace a case of the same name.
  CycleSlack slack;
  BatchOptions batch; ///< Only verifying takes a journal or a shard.
  /// For a caller that first makes a case of a program in another form.
  std::function<decltype(recordCase)> record = recordCase;
};

/// Each writes a few lines on each case to `os` as it goes, and handles each in a process of its
/// own.

/// Adds every case or, if one has a finding or an error, none.
SuiteReport recordSuite(const SuiteRequest &request, llvm::raw_ostream &os);

SuiteReport verifySuite(const SuiteRequest &request, llvm::raw_ostream &os);

/// Verifies, and stores the changed results if `confirm` agrees to its question. A case with a
/// wrong result is never updated.
SuiteReport updateSuite(const SuiteRequest &request,
                        llvm::function_ref<bool(const std::string &)> confirm,
                        llvm::raw_ostream &os);

} // namespace lockstep::suites
