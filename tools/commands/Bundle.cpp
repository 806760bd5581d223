#include "golden/Commands.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addBundle(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  Options &options = request->options;
  options.savesReproducer = true;
  Subcommand command = root.add(
      "bundle", "Packs a checked program with its inputs and golden outputs, for a device");
  command.single("PROGRAM", request->programs, "", programHelp, Presence::Required);
  command.single("--target", options.paths, "PATH", "x86, aarch64, armv7, rtl, hls or cuda",
                 Presence::Required);
  command.option("-o,--output", options.bundleFolder, "DIR", "The folder to write",
                 Presence::Required);
  addXclbinFlag(command, options);
  addCompilingFlags(command, options);
  addIntrinsicsFlag(command, options);
  addRunningFlags(command, options);
  addThreadsFlag(command, options);
  addReportFlags(command, *request);
  command.option("--sets", options.sets, "N", "Input sets to generate, as for check");
  command.onRun([request] {
    llvm::StringRef target = request->options.paths.front();
    if (target == interpreterPath || target.contains(','))
      return exitCodeOf(makeProblem(ProblemKind::BadInput,
                                    "'--target' needs one compiled path, found '" + target + "'"));
    return serve(*request, checkProgram);
  });
}

} // namespace lockstep
