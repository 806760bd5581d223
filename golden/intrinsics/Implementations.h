// Tries the implementations that a lowered program uses, before the program is trusted with them.
#pragma once

#include "golden/judge/Reference.h"

namespace lockstep {

/// How far a path's implementations are their meanings.
struct Implementations {
  /// That one is not its meaning. It is then the report's blame, unless there was one.
  std::optional<Outcome> finding;
  std::vector<std::string> used;
  std::vector<std::string> warned; ///< They differ on special values.
  bool reorder = false;

  /// The report has the path's uses. Built-in declarations are not tried.
  static llvm::Expected<Implementations> tryAll(const Case &source, const Target &target,
                                                mlir::ModuleOp lowered, Report &report);

  /// Puts `accepted` in place of `actual` where generated inputs could only repeat a warning.
  void excuse(llvm::ArrayRef<InputSet> sets, const Results &accepted, Results &actual,
              llvm::StringRef path, Report &report) const;
  /// What to add to the reason of a wrong result of the program. Empty if none is used.
  std::string describeDoubt() const;
};

/// For a command that judges no result: reports the uses, and tries the implementations. A finding
/// becomes the verdict.
llvm::Error adoptIntrinsics(const Case &source, const Target &target, mlir::ModuleOp lowered,
                            Report &report);

} // namespace lockstep
