// Asks whether a candidate still has the finding.
#pragma once

#include "golden/reduce/Candidate.h"
#include "golden/reduce/Finding.h"
#include "semantics/interp/Interpreter.h"

namespace lockstep::reduce {

class Trials {
public:
  /// `options` are those of the reduced case. With `asFolder`, the program is checked as a
  /// stranger's case is. No trial runs past `end`.
  Trials(Options options, Finding original, bool asFolder, std::string scratch, Deadline end);

  /// `text` is the candidate's.
  bool repeatsFinding(const Candidate &candidate, llvm::StringRef text);

  /// Generous for a candidate like the last one that had the finding, yet soon over for one that
  /// never ends.
  InterpreterOptions interpreterLimits() const;
  int64_t count() const { return trials; }

  Options options;
  /// What was said of a full disk. A trial that met one says nothing of its candidate.
  std::string fullDisk;

private:
  Options optionsFor(const Candidate &candidate) const;
  std::optional<int64_t> measureSteps(const Candidate &candidate) const;

  Finding original;
  bool asFolder;
  std::string scratch;
  Deadline end;
  std::unique_ptr<Target> shortTarget;

  /// Of the last candidate that had the finding.
  std::optional<double> trialSeconds;
  /// Several times what the first candidate took, if it can be interpreted.
  std::optional<int64_t> stepLimit;
  int64_t trials = 0;
};

} // namespace lockstep::reduce
