// What a suite command found, case by case and path by path.
#pragma once

#include "golden/report/Report.h"

namespace lockstep::suites {

enum class Change : uint8_t {
  Same,
  Recorded,
  Unavailable, ///< The passes were verified, and the back end could not be run.
  Cycles,      ///< The values are the same.
  Values,      ///< They differ from the record, and are not shown to be wrong.
  Wrong,       ///< `check` has a finding.
  Error,
};

struct PathVerdict {
  std::string path; ///< Empty for what concerns the whole case.
  Change change = Change::Same;
  std::string pass, reason;
  std::string kind; ///< Of the blame, for `Wrong`.
  std::optional<int64_t> cycles, recordedCycles;
  ExitCode exitCode = ExitCode::Done;

  static PathVerdict of(llvm::StringRef path, const Problem &problem);
  bool needsUpdate() const { return change == Change::Cycles || change == Change::Values; }
};

struct CaseVerdict {
  std::string name;
  std::vector<PathVerdict> paths;
  std::vector<std::string> notes;
  double seconds = 0;

  ExitCode exitCode() const;
  void print(llvm::raw_ostream &os) const;
};

/// These also carry a verdict from the process that found it.
llvm::json::Value toJSON(const CaseVerdict &verdict);
bool fromJSON(const llvm::json::Value &value, CaseVerdict &verdict, llvm::json::Path place);

struct SuiteReport {
  std::string suite;
  std::vector<CaseVerdict> cases;
  std::string error; ///< What ended the command.
  ExitCode exitCode = ExitCode::Done;

  llvm::json::Value json() const;
  std::string junit() const;
};

} // namespace lockstep::suites
