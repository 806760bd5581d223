// Other programs: linkers, simulators and emitted code.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"

#include <string>
#include <vector>

namespace lockstep {

/// The path of the first of `names` on the PATH. Otherwise `Unavailable`, naming Debian's
/// `package`.
llvm::Expected<std::string> findProgram(llvm::ArrayRef<llvm::StringRef> names,
                                        llvm::StringRef package);

struct Command {
  std::vector<std::string> arguments; ///< The program's path first. No shell reads them.
  std::string folder;                 ///< Where it runs; empty for the caller's folder.
  Deadline deadline;
};

struct CommandResult {
  int exitCode = 0;   ///< Minus the signal's number if one ended it.
  std::string output; ///< Standard output and error together.
};

/// Past the deadline, kills the program with its children and fails as `Limit`.
llvm::Expected<CommandResult> runCommand(const Command &command);

} // namespace lockstep
