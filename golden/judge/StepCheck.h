// Interprets a program on its way down, and finds the first step that changes what it computes.
#pragma once

#include "golden/judge/Lowering.h"
#include "golden/judge/Reference.h"

#include <variant>

namespace lockstep {

/// `Sparing` suits steps whose back end will be run too.
enum class Effort : uint8_t { Full, Sparing };

struct StepFindings {
  std::vector<StepReport> steps;
  Outcome outcome; ///< Of all comparisons together.
  /// The step that `outcome` is a finding about; several if the IR between them was not
  /// interpreted.
  std::vector<size_t> suspects;
  Results accepted;               ///< Of the latest form that was interpreted and found right.
  Leeway leeway;                  ///< What the steps since that form may have changed.
  std::string unchecked;          ///< Why the last form was not interpreted, if it was not.
  std::vector<std::string> notes; ///< On the steps that were bridged, and on restarts.
  bool restarted = false;         ///< Whether the reference is now a later form.
  bool sparedSets = false;        ///< Some forms ran on the first set of inputs alone.
};

/// Compares after every step that changed the IR while that is cheap. Otherwise it compares at the
/// ends of phases, and bisects a phase that went wrong. `source` has had the first `start` steps.
llvm::Expected<StepFindings> checkSteps(const Case &source, Reference &reference,
                                        const Lowering &lowering, size_t start,
                                        llvm::StringRef path, const Deadline &deadline,
                                        Effort effort = Effort::Full);

/// For each step that changed the IR, how to run what it left as if it were the source, or why not.
using RunnableForms = std::map<size_t, std::variant<Form, Problem>>;

/// `sets` are the source's, at least one. They must outlive the forms.
RunnableForms runnableForms(const Case &source, const Lowering &lowering, size_t start,
                            llvm::ArrayRef<InputSet> sets);

/// A report for each step that ran: `Unchanged`, or else `Skipped` for `reason`.
std::vector<StepReport> skipSteps(const Lowering &lowering, llvm::StringRef reason);

/// Such as `'cse' (step 0), 'inline' (step 2)`.
std::string listSteps(const Lowering &lowering, llvm::ArrayRef<size_t> steps);

} // namespace lockstep
