// The `lockstep` command: flags in, reports and an exit code out.
#pragma once

#include "golden/Options.h"
#include "tools/Flags.h"

namespace lockstep {

/// The flags are laid over `defaults`.
int runCommandLine(int argc, char **argv, const Options &defaults = {});

/// The flags of the command that `words` name, such as `golden record`.
std::vector<FlagInfo> flagsOf(const std::vector<std::string> &words);

} // namespace lockstep
