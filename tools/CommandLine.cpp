#include "tools/CommandLine.h"

#include "tools/commands/Commands.h"

namespace lockstep {

int runCommandLine(int argc, char **argv, const Options &defaults) {
  return parseAndRun(argc, argv, [&](const Subcommand &root) {
    for (auto add :
         {addRun, addCheck, addCompile, addEstimate, addQuantize, addReduce, addGolden, addFuzz})
      add(root, defaults);
  });
}

} // namespace lockstep
