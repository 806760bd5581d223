#include "golden/Commands.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addFuzz(const Subcommand &root, const Options &defaults) {}

} // namespace lockstep
