// Runs a command's work in a child process, to show its progress and to outlive its crashes.
#pragma once

#include "golden/Options.h"

#include <variant>

namespace lockstep {

struct Finish {
  int exitCode = 0;
  std::string text; ///< Holds no zero byte.
};

struct Crash {
  int signal = 0;
  Activity activity; ///< The last that the work announced.
};

using Announce = std::function<void(const Activity &)>;

/// Gives what `work` returns, or how it died. What `work` announces is shown on
/// standard error once it has taken a while.
std::variant<Finish, Crash> supervise(llvm::function_ref<Finish(const Announce &)> work);

/// Gives `exitCode`, or that of an error if standard output could not be written.
int flushOutput(int exitCode);

} // namespace lockstep
