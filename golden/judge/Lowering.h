// A program as it stood after each step of a pipeline.
#pragma once

#include "golden/cases/Case.h"

namespace lockstep {

/// IR that a step left and that Lockstep cannot read.
struct UnreadForm {
  Problem why;
  std::string text; ///< Empty if there is none.
};

struct Lowering {
  /// What the first step was given. Null if a log does not show it.
  mlir::OwningOpRef<mlir::ModuleOp> original;
  std::vector<Step> steps;
  /// The IR after each step that succeeded; null where the step changed nothing, or is `unread`.
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> forms;
  std::map<size_t, UnreadForm> unread;
  /// Why a difference that first shows after a step need not be that step's fault.
  std::map<size_t, std::string> doubts;
  /// The latest of the forms. Only a target's lowering has it.
  mlir::OwningOpRef<mlir::ModuleOp> last;

  /// What stopped step `forms.size()`, if anything did. The pass refused the program
  /// (`Unsupported`), left `InvalidIr`, had a `Crash` or met the time `Limit`.
  std::optional<Problem> failure;
  std::string wreck; ///< The IR as that step left it, if it is known.

  /// Runs the steps on a copy of `module`, in a child process. `path` names the work in progress
  /// reports. Each pass has the timeout to itself, but none runs past `deadline`.
  static Lowering run(const CaseFiles &files, mlir::ModuleOp module, llvm::StringRef path,
                      std::vector<Step> steps, const Deadline &deadline, bool confined = false);
  /// The same with the steps that `target` asks for, whose crashes are `Internal`.
  static llvm::Expected<Lowering> run(const Case &source, const Target &target,
                                      const Deadline &deadline = {});

  bool changed(size_t step) const {
    return step < forms.size() && (forms[step] || unread.contains(step));
  }
  std::vector<size_t> changedSteps(size_t from, size_t to) const;
  /// The latest IR that could be read before `step` ran, if any.
  mlir::ModuleOp before(size_t step) const;
  /// Adds the IR after the next step, unless only its locations are new.
  void add(mlir::OwningOpRef<mlir::ModuleOp> form);
  void add(UnreadForm form);
};

} // namespace lockstep
