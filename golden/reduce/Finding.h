// What `check` found, in as much detail as a smaller case has to repeat.
#pragma once

#include "golden/Options.h"
#include "golden/report/Report.h"

namespace lockstep::reduce {

struct Finding {
  /// A blame's kind, `refusal`, `death` for a crash that took the check down, or else the verdict.
  /// Empty if nothing was found.
  std::string kind;
  std::string status, path;
  std::string pass;  ///< Several, with commas, where the IR between them cannot be interpreted.
  std::string cause; ///< The op and the message's first words, unless values differ.
  bool sourceRan = false;

  std::string explanation; ///< Why there is no finding. It takes no part in comparisons.
  ExitCode exitCode = ExitCode::Done;

  static constexpr llvm::StringLiteral death = "death";

  static Finding of(const Report &report);
  /// Runs `check` in a child process, whose temporary files go under `scratch`.
  static Finding inChild(llvm::function_ref<Report()> check, llvm::StringRef scratch,
                         const Deadline &deadline);

  bool is(BlameKind blamed) const { return kind == nameOf(blamed); }
  /// A source that ran has to go on doing so, even where the finding does not need it to.
  bool repeats(const Finding &original) const;
  /// Such as `wrong-result in 'cse'`.
  std::string describe() const;
};

} // namespace lockstep::reduce
