#include "golden/Commands.h"
#include "tools/OnnxImport.h"
#include "tools/commands/Commands.h"

namespace lockstep {

void addCompile(const Subcommand &root, const Options &defaults) {
  auto request = std::make_shared<Request>(defaults);
  Options &options = request->options;
  options.savesReproducer = true;
  auto target = std::make_shared<std::string>();
  Subcommand command = root.add("compile", "Writes a self-contained folder for one target");
  command.single("PROGRAM", request->programs, "", programHelp, Presence::Required);
  command.option("--target", *target, "PATH", "x86, aarch64, armv7, rtl, hls or cuda",
                 Presence::Required);
  command.option("-o,--output", options.outputFolder, "DIR", "The folder to write",
                 Presence::Required);
  addCompilingFlags(command, options);
  addIntrinsicsFlag(command, options);
  addImportingFlags(command, options);
  command.flag("--keep", options.keep, "Adds every intermediate form, and a processor's assembly");
  addThreadsFlag(command, options);
  command.flag("--profile", options.profiles, "Makes a CPU's code time each layer");
  addJsonFlag(command, request->json);
  command.onRun([request, target] {
    return serve(*request, [&](llvm::StringRef program, const Options &given) {
      return compileProgram(program, *target, given);
    });
  });
}

} // namespace lockstep
