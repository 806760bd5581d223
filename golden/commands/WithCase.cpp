#include "golden/commands/WithCase.h"

#include "golden/Commands.h"
#include "golden/Context.h"
#include "golden/cases/Reproducer.h"

namespace lockstep {

Report withCase(llvm::StringRef program, const Options &options,
                llvm::function_ref<llvm::Error(Case &, Report &)> work) {
  Report report{.program = program.str()};
  std::unique_ptr<mlir::MLIRContext> context = createContext();
  auto source = Case::load(program, options, context.get());
  if (llvm::Error error = source ? work(*source, report) : source.takeError())
    report.fail(takeProblem(std::move(error)));
  if (report.exitCode == ExitCode::Fault)
    reportFault(program, options, {}, report);
  return report;
}

static llvm::Expected<std::string> saveCase(llvm::StringRef program, const Options &options) {
  auto files = findCaseFiles(program, options);
  if (!files)
    return files.takeError();
  llvm::Expected<std::string> folder =
      options.reproducerFolder.empty() ? createReproducerFolder() : options.reproducerFolder;
  if (llvm::Error error = folder ? copyCase(*files, *folder) : folder.takeError())
    return error;
  return folder;
}

void reportFault(llvm::StringRef program, const Options &options, llvm::StringRef pass,
                 Report &report) {
  Blame blame{.kind = BlameKind::Crash, .pass = pass.str()};
  if (llvm::Error error = saveCase(program, options).moveInto(blame.reproducer))
    report.errors.push_back("no reproducer was saved: " + llvm::toString(std::move(error)));
  else
    blame.reproducerFlags = flagsFor(blame.reproducer, options);
  report.blame = std::move(blame);
}

} // namespace lockstep
