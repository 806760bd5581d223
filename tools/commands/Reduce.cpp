#include "golden/reduce/Reduce.h"
#include "tools/commands/Commands.h"
#include "tools/commands/PassFlags.h"

namespace lockstep {

void addReduce(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  auto budget = std::make_shared<std::optional<double>>();
  Options &options = request->options;
  Subcommand command = root.add("reduce", "Shrinks a case while check still finds the same fault");
  command.single("PROGRAM", request->programs, "", programHelp, Presence::Required);
  command.option("-o,--output", options.outputFolder, "DIR",
                 "The reduced case (default: NAME-reduced)");
  command.option("--budget", *budget, "SECONDS", "Stops with the best case so far (default: 300)");
  command.list("--path", options.paths, "P,Q", "The paths to find a fault on (default: all)");
  addPassFlags(command, options);
  addCompilingFlags(command, options);
  addIntrinsicsFlag(command, options);
  addRunningFlags(command, options);
  addThreadsFlag(command, options);
  addReportFlags(command, *request);
  command.list("--expect", options.expectedFiles, "FILE", "The next expected output");
  command.option("--sets", options.sets, "N", "Input sets to find the fault with");
  command.flag("--every-pass", options.everyPass, "Compares after every pass, however slow");
  command.onRun([request, budget] {
    return serve(*request, [&](llvm::StringRef program, const Options &given) {
      return reduceProgram(program, given, budget->value_or(defaultReduceSeconds));
    });
  });
}

} // namespace lockstep
