// The `lockstep` command: flags in, reports and an exit code out.
#pragma once

#include "golden/Options.h"

namespace lockstep {

/// The flags are laid over `defaults`.
int runCommandLine(int argc, char **argv, const Options &defaults = {});

} // namespace lockstep
