// Other programs: linkers, simulators and emitted code.
#pragma once

#include "semantics/ir/Deadline.h"
#include "semantics/ir/Problem.h"

#include <string>
#include <sys/types.h>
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

/// Reads until the writers close the pipe. False if the deadline passes first. Once `text` holds
/// `kept` bytes, the rest is dropped.
bool readPipe(int pipe, const Deadline &deadline, std::string &text, size_t kept = SIZE_MAX);

/// Waits for a child to end, and gives its status as `waitpid` does.
int waitForChild(pid_t child);

} // namespace lockstep
