#include "golden/Commands.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addGolden(const Subcommand &root, const Options &defaults) {}

} // namespace lockstep
