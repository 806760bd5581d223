#include "tools/CommandLine.h"

#include "golden/Commands.h"
#include "semantics/ir/Files.h"
#include "tools/Flags.h"
#include "tools/Supervisor.h"

#include "llvm/Support/ErrorHandling.h"

#include <cstring>

namespace lockstep {

static Report execute(const Invocation &invocation, size_t position, const Announce &announce) {
  const std::string &program = invocation.programs[position];
  Options options = invocation.options;
  options.onActivity = announce;
  announce({.program = program, .doing = "starting"});
  if (invocation.programs.size() > 1 && !options.outputFolder.empty())
    options.outputFolder = joinPath(options.outputFolder, llvm::Twine(position));
  switch (invocation.command) {
  case Invocation::Command::Run:
    return runProgram(program, options);
  case Invocation::Command::Check:
    return checkProgram(program, options);
  case Invocation::Command::Compile:
    return compileProgram(program, invocation.target, options);
  case Invocation::Command::Estimate:
    break;
  }
  return estimateProgram(program, options);
}

static void print(const Invocation &invocation, const Report &report) {
  llvm::raw_ostream &os = invocation.json == "-" ? llvm::errs() : llvm::outs();
  printReport(report, os);
  os.flush();
  for (const std::string &error : report.errors)
    llvm::errs() << "lockstep: error: " << error << '\n';
}

/// Writes the JSON, and gives the gravest exit code.
static int finish(const Invocation &invocation, llvm::ArrayRef<Report> reports) {
  ExitCode code = ExitCode::Done;
  llvm::json::Array list;
  for (const Report &report : reports) {
    code = std::max(code, report.exitCode);
    list.push_back(toJson(report));
  }
  llvm::json::Value value = invocation.programs.size() == 1 ? list.front() : std::move(list);
  std::string text = llvm::formatv("{0:2}\n", value);
  if (invocation.json == "-") {
    llvm::outs() << text;
  } else if (llvm::Error error = invocation.json.empty() ? llvm::Error::success()
                                                         : writeFile(invocation.json, text)) {
    llvm::errs() << "lockstep: error: " << llvm::toString(std::move(error)) << '\n';
    code = std::max(code, ExitCode::BadInput);
  }
  return static_cast<int>(code);
}

static Report describeCrash(const Invocation &invocation, const Crash &crash) {
  const Activity &last = crash.activity;
  Report report{.program = last.program};
  report.fail(takeProblem(makeProblem(
      ProblemKind::Internal,
      llvm::formatv("Lockstep crashed ({0}) while {1}", strsignal(crash.signal), last.doing),
      last.program)));
  Options options = invocation.options;
  if (!last.path.empty() && last.path != pipelinePath)
    options.paths = {last.path};
  reportFault(last.program, options, last.pass, report);
  return report;
}

int runCommandLine(int argc, char **argv, Options options) {
  Invocation invocation{.options = std::move(options)};
  if (std::optional<int> code = parseFlags(argc, argv, invocation))
    return *code;

  auto ending = supervise([&](const Announce &announce) {
    // LLVM would otherwise exit with 1, which means a finding.
    llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
      llvm::errs() << "lockstep: error: " << reason << '\n';
      std::abort();
    });
    std::vector<Report> reports;
    for (size_t position = 0; position < invocation.programs.size(); ++position) {
      if (position > 0 && invocation.json != "-")
        llvm::outs() << '\n';
      print(invocation, reports.emplace_back(execute(invocation, position, announce)));
    }
    return finish(invocation, reports);
  });
  if (const int *code = std::get_if<int>(&ending))
    return *code;
  Report report = describeCrash(invocation, std::get<Crash>(ending));
  print(invocation, report);
  return finish(invocation, report);
}

} // namespace lockstep
