// A program as it stood after each step of a pipeline.
#pragma once

#include "golden/cases/Case.h"

namespace lockstep {

struct Lowering {
  std::vector<Step> steps;
  /// The IR after each step that succeeded; null where the step changed nothing.
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> forms;
  /// The IR as the last step that ran left it.
  mlir::OwningOpRef<mlir::ModuleOp> last;
  /// What stopped step `forms.size()`, if anything did.
  std::optional<Problem> failure;

  /// Runs the steps on a copy of the source. `path` names the work in progress reports.
  static Lowering run(const Case &source, llvm::StringRef path, std::vector<Step> steps);
  /// The same with the steps that `target` asks for.
  static llvm::Expected<Lowering> run(const Case &source, const Target &target);

  /// The IR that `step` was given.
  mlir::ModuleOp before(size_t step, const Case &source) const;
};

} // namespace lockstep
