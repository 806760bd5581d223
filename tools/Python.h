// Starts the Python that has the `lockstep` package, where the importers are.
#pragma once

#include "semantics/ir/Process.h"

namespace lockstep {

/// Runs `module` as `python -m` does, with the packages that were built or installed with this
/// command. The interpreter is the first there is of: LOCKSTEP_PYTHON, one in the command's folder,
/// the one that the packages were built for, and `python3` on the PATH.
llvm::Expected<Command> pythonCommand(llvm::StringRef module,
                                      llvm::ArrayRef<std::string> arguments);

} // namespace lockstep
