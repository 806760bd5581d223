// What a path gives for a case today, in the form in which a suite stores it.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/suites/Record.h"

namespace lockstep::suites {

class Trace {
public:
  /// Runs the passes of the path. It compiles for `cpu`, or for this machine if that is empty.
  static llvm::Expected<Trace> lower(const Case &source, llvm::StringRef path, llvm::StringRef cpu,
                                     llvm::ArrayRef<InputSet> sets);

  /// Sets `results` and `cycles` from the back end's code.
  llvm::Error runBackend();
  /// Sets `results` from the last IR. Any machine can do that, whatever the IR is meant for.
  llvm::Error interpretLast();
  /// Fills in `steps`.
  void interpretSteps();

  /// The path's results so far. Its name is set from the start.
  PathRecord record;
  Lowering lowering;
  const Target *target = nullptr; ///< Null for the interpreter and for a user's pipeline.

private:
  llvm::Expected<SharedResults> interpretOnSets(const Form &form) const;
  /// One for each step, up to the first that failed. Empty where the IR is new and cannot be run.
  std::vector<std::optional<Form>> followForms() const;

  std::unique_ptr<Case> source;
  llvm::ArrayRef<InputSet> sets;
};

/// The source's passes for these two processors are the same, so its results have to be too.
bool takesSameSteps(const Case &source, const Target &target, llvm::StringRef cpu,
                    llvm::StringRef other);

/// Names a processor for which `target` compiles the source as it does for `cpu`, which may be this
/// machine's. Empty if the steps are the same for all.
std::string portableCpu(const Case &source, const Target &target, llvm::StringRef cpu);

/// Whether `target` knows a processor of this name.
bool knowsCpu(const Case &source, const Target &target, llvm::StringRef cpu);

} // namespace lockstep::suites
