#include "tools/CommandLine.h"

#include "golden/Commands.h"
#include "semantics/ir/Files.h"
#include "tools/Flags.h"
#include "tools/Supervisor.h"

#include "llvm/Support/ErrorHandling.h"

#include <cstring>

namespace lockstep {

static Options optionsFor(const Invocation &invocation, size_t position) {
  Options options = invocation.options;
  if (invocation.programs.size() > 1 && !options.reproducerFolder.empty())
    options.reproducerFolder = joinPath(options.reproducerFolder, llvm::Twine(position));
  return options;
}

static Report execute(const Invocation &invocation, size_t position, const Announce &announce) {
  const std::string &program = invocation.programs[position];
  Options options = optionsFor(invocation, position);
  options.onActivity = announce;
  announce({.program = program, .doing = "starting"});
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

/// Shows the report, and gives its JSON form.
static Finish present(const Invocation &invocation, const Report &report) {
  llvm::raw_ostream &os = invocation.json == "-" ? llvm::errs() : llvm::outs();
  printReport(report, os);
  os.flush();
  for (const std::string &error : report.errors)
    llvm::errs() << "lockstep: error: " << error << '\n';
  return {static_cast<int>(report.exitCode), llvm::formatv("{0}", toJson(report))};
}

static Report describeCrash(Options options, const Crash &crash) {
  const Activity &last = crash.activity;
  Report report{.program = last.program};
  report.fail(takeProblem(makeProblem(
      ProblemKind::Internal,
      llvm::formatv("Lockstep crashed ({0}) while {1}", strsignal(crash.signal), last.doing),
      last.program)));
  if (!last.path.empty() && last.path != pipelinePath)
    options.paths = {last.path};
  reportFault(last.program, options, last.pass, report);
  return report;
}

/// Each program has a process to itself, so that one crash costs one report.
static Finish superviseProgram(const Invocation &invocation, size_t position) {
  auto ending = supervise([&](const Announce &announce) {
    // LLVM would otherwise exit with 1, which means a finding.
    llvm::ScopedFatalErrorHandler handler([](void *, const char *reason, bool) {
      llvm::errs() << "lockstep: error: " << reason << '\n';
      std::abort();
    });
    return present(invocation, execute(invocation, position, announce));
  });
  if (const auto *crash = std::get_if<Crash>(&ending))
    return present(invocation, describeCrash(optionsFor(invocation, position), *crash));
  return std::get<Finish>(ending);
}

static llvm::Error writeJson(llvm::StringRef file, llvm::ArrayRef<std::string> reports) {
  std::string all = llvm::join(reports, ",");
  auto value = llvm::json::parse(reports.size() == 1 ? all : "[" + all + "]");
  if (!value)
    return value.takeError();
  std::string text = llvm::formatv("{0:2}\n", *value);
  if (file != "-")
    return writeFile(file, text);
  llvm::outs() << text;
  return llvm::Error::success();
}

int runCommandLine(int argc, char **argv, Options options) {
  Invocation invocation{.options = std::move(options)};
  if (std::optional<int> code = parseFlags(argc, argv, invocation))
    return *code;

  int code = 0;
  std::vector<std::string> reports;
  for (size_t position = 0; position < invocation.programs.size(); ++position) {
    if (position > 0 && invocation.json != "-")
      llvm::outs() << '\n';
    Finish finish = superviseProgram(invocation, position);
    code = std::max(code, finish.exitCode);
    reports.push_back(std::move(finish.text));
  }
  if (llvm::Error error =
          invocation.json.empty() ? llvm::Error::success() : writeJson(invocation.json, reports)) {
    llvm::errs() << "lockstep: error: " << llvm::toString(std::move(error)) << '\n';
    code = std::max(code, static_cast<int>(ExitCode::BadInput));
  }
  return code;
}

} // namespace lockstep
