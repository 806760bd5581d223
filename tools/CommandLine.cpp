#include "tools/CommandLine.h"

#include "semantics/ir/Temporary.h"
#include "tools/Supervisor.h"
#include "tools/commands/Commands.h"

namespace lockstep {

static void addCommands(const Subcommand &root, const Options &defaults) {
  for (auto add : {addRun, addCheck, addCompile, addBundle, addEstimate, addSweep, addTune,
                   addQuantize, addReduce, addGolden, addFuzz, addDoctor})
    add(root, defaults);
}

int runCommandLine(int argc, char **argv, const Options &defaults) {
  CommandScratch scratch;
  return flushOutput(
      parseAndRun(argc, argv, [&](const Subcommand &root) { addCommands(root, defaults); }));
}

std::vector<FlagInfo> flagsOf(const std::vector<std::string> &words) {
  return listFlags(words, [](const Subcommand &root) { addCommands(root, {}); });
}

} // namespace lockstep
