#include "golden/Commands.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addReduce(const Subcommand &root, const Options &defaults) {}

} // namespace lockstep
