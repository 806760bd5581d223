#include "tools/Flags.h"

#include "golden/report/Report.h"

#include "llvm/Config/llvm-config.h"

#include <CLI/CLI.hpp>

namespace lockstep {

template <typename T>
static void addOptional(CLI::App &app, const char *name, std::optional<T> &value, const char *shape,
                        const char *help) {
  app.add_option_function<T>(
         name, [&value](const T &given) { value = given; }, help)
      ->type_name(shape);
}

/// Takes one value each time, so that a program may follow it.
static CLI::Option *addList(CLI::App &app, const char *name, std::vector<std::string> &values,
                            const char *shape, const char *help) {
  return app.add_option(name, values, help)->type_name(shape)->allow_extra_args(false);
}

static CLI::App &addCommand(CLI::App &app, const char *name, Invocation::Command command,
                            Invocation &invocation, const char *help) {
  CLI::App &sub = *app.add_subcommand(name, help);
  sub.callback([&invocation, command] { invocation.command = command; });
  const char *programHelp = "A case folder, or an MLIR file at any level";
  if (command == Invocation::Command::Check)
    sub.add_option("PROGRAM", invocation.programs, programHelp)->required();
  else
    sub.add_option_function<std::string>(
           "PROGRAM", [&](const std::string &program) { invocation.programs = {program}; },
           programHelp)
        ->required();

  Options &options = invocation.options;
  addOptional(sub, "--entry", options.entry, "NAME",
              "The function to take (default: main, or the only public one)");
  addOptional(sub, "--board", options.board, "NAME|FILE", "The FPGA board (default: u55c)");
  addOptional(sub, "--dsp", options.dsp, "N", "The most DSP blocks to use");
  addOptional(sub, "--fifo-depth", options.fifoDepth, "N", "Forces every FIFO's depth");
  if (command == Invocation::Command::Compile)
    return sub;
  addOptional(sub, "--timeout", options.timeout, "SECONDS", "For each path (default: 600)");
  sub.add_option("--json", invocation.json, "Writes the report as JSON; - is standard output")
      ->type_name("FILE");
  return sub;
}

static void addRunningFlags(CLI::App &sub, Options &options) {
  addList(sub, "--input", options.inputFiles, "FILE", "The next argument, as .npy or raw .bin");
  addOptional(sub, "--seed", options.seed, "N", "Seeds generated inputs (default: 0)");
  addList(sub, "--shape", options.shapes, "ARG=2x8", "The shape of a generated argument");
  addList(sub, "--range", options.ranges, "ARG=0:99", "The values of a generated argument");
  sub.add_option("--compiled", options.compiledFolder,
                 "Uses this folder from 'lockstep compile' in place of a fresh one")
      ->type_name("DIR");
}

static void addRun(CLI::App &app, Invocation &invocation) {
  Options &options = invocation.options;
  CLI::App &sub =
      addCommand(app, "run", Invocation::Command::Run, invocation, "Runs a program on one path");
  sub.add_option_function<std::string>(
         "--path", [&](const std::string &path) { options.paths = {path}; },
         "interp (the default), x86, aarch64 or rtl")
      ->type_name("PATH");
  addRunningFlags(sub, options);
  sub.add_option("-o,--output", options.outputFolder, "Writes output_N.npy here")->type_name("DIR");
  sub.add_option("--repeat", options.repeat, "Reports the best time of this many runs")
      ->check(CLI::Range(1, 1'000'000));
  sub.add_option("--threads", "The most threads to use; every path uses one so far")
      ->check(CLI::Range(1, 4096));
}

static void addCheck(CLI::App &app, Invocation &invocation) {
  Options &options = invocation.options;
  CLI::App &sub = addCommand(app, "check", Invocation::Command::Check, invocation,
                             "Compares every path with the source, and names the pass at fault");
  addList(sub, "--path", options.paths, "P,Q", "Any of interp, x86, aarch64, rtl (default: all)");
  addRunningFlags(sub, options);
  addList(sub, "--expect", options.expectedFiles, "FILE", "The next expected output");
  addOptional(sub, "--sets", options.sets, "N",
              "Input sets to generate (default: 3, or 2 beside given inputs)");
  addOptional(sub, "--pipeline", options.pipeline, "PASSES",
              "Checks these passes, in mlir-opt syntax, and no path unless one is named");
  sub.add_flag_callback(
      "--every-pass", [&] { options.everyPass = true; }, "Compares after every pass, however slow");
  sub.add_option("-o,--output", options.reproducerFolder, "Saves a finding's reproducer here")
      ->type_name("DIR");
}

static void addCompile(CLI::App &app, Invocation &invocation) {
  CLI::App &sub = addCommand(app, "compile", Invocation::Command::Compile, invocation,
                             "Writes a self-contained folder for one target");
  sub.add_option("--target", invocation.target, "x86, aarch64 or rtl")
      ->type_name("PATH")
      ->required();
  sub.add_option("-o,--output", invocation.options.outputFolder, "The folder to write")
      ->type_name("DIR")
      ->check([](const std::string &folder) { return folder.empty() ? "needs a name" : ""; })
      ->required();
  sub.add_flag("--keep", invocation.options.keep, "Adds every intermediate form, under steps/");
}

std::optional<int> parseFlags(int argc, char **argv, Invocation &invocation) {
  CLI::App app("Compiles tensor programs, and checks every step against an interpreter.",
               "lockstep");
  app.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION " (MLIR " LLVM_VERSION_STRING ")");
  app.require_subcommand(0, 1);
  addRun(app, invocation);
  addCheck(app, invocation);
  addCompile(app, invocation);
  addCommand(app, "estimate", Invocation::Command::Estimate, invocation,
             "Counts the hardware's cycles, with no data and no simulator");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(ExitCode::BadInput);
  }
  if (!app.get_subcommands().empty())
    return std::nullopt;
  llvm::errs() << app.help();
  return static_cast<int>(ExitCode::BadInput);
}

} // namespace lockstep
