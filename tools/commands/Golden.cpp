#include "golden/suites/Suite.h"
#include "semantics/ir/Files.h"
#include "tools/OnnxImport.h"
#include "tools/commands/Commands.h"
#include "tools/commands/PassFlags.h"

#include "llvm/Support/Process.h"

#include <iostream>

using namespace lockstep::suites;
using Clock = std::chrono::steady_clock;

namespace lockstep {

namespace {

struct GoldenRequest : SuiteRequest {
  std::string json, junit;
  std::string slackText = "0";
  bool yes = false;
};

} // namespace

/// Shows what is being done, once a case has taken a while.
static void showProgress(const Activity &activity) {
  static Clock::time_point shown = Clock::now();
  if (Clock::now() - shown < std::chrono::seconds(3))
    return;
  shown = Clock::now();
  llvm::errs() << "[" << (activity.path.empty() ? activity.program : activity.path) << "] "
               << activity.doing << '\n';
}

static bool ask(const std::string &question) {
  if (!llvm::sys::Process::StandardInIsUserInput()) {
    llvm::errs() << question << " There is no terminal to answer on; add --yes.\n";
    return false;
  }
  llvm::errs() << question << " [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  return llvm::is_contained({"y", "yes"}, llvm::StringRef(answer).trim().lower());
}

static int serveSuite(GoldenRequest &request,
                      llvm::function_ref<SuiteReport(llvm::raw_ostream &)> work) {
  ExitCode code = ExitCode::Done;
  auto failed = [&](llvm::Error error) {
    if (!error)
      return false;
    llvm::errs() << "lockstep: error: " << llvm::toString(std::move(error)) << '\n';
    code = std::max(code, ExitCode::BadInput);
    return true;
  };
  if (failed(CycleSlack::parse(request.slackText).moveInto(request.slack)))
    return static_cast<int>(code);
  request.options.onActivity = showProgress;
  SuiteReport report = work(request.json == "-" ? llvm::errs() : llvm::outs());
  llvm::outs().flush();
  if (!report.error.empty())
    llvm::errs() << "lockstep: error: " << report.error << '\n';
  code = report.exitCode;
  if (!request.json.empty())
    failed(writeJson(request.json, report.json()));
  if (!request.junit.empty())
    failed(writeFile(request.junit, report.junit()));
  return static_cast<int>(code);
}

static Subcommand addAction(const Subcommand &golden, const char *name, const char *help,
                            GoldenRequest &request) {
  Subcommand command = golden.add(name, help);
  command.option("SUITE", request.suite, "", "The suite's folder", Presence::Required);
  addPassFlags(command, request.options);
  command.option("--timeout", request.options.timeout, "SECONDS", "For each path (default: 600)");
  addJsonFlag(command, request.json);
  command.option("--junit", request.junit, "FILE", "Writes the report as JUnit XML");
  return command;
}

static llvm::Error importAndRecord(llvm::StringRef program, const Options &options,
                                   llvm::StringRef draft, CaseVerdict &verdict) {
  if (!isOnnxFile(program))
    return recordCase(program, options, draft, verdict);
  Report report =
      OnnxImport(program).importAnd(options, [&](llvm::StringRef folder, const Options &given) {
        Report recorded;
        if (llvm::Error error = recordCase(folder, given, draft, verdict))
          recorded.fail(takeProblem(std::move(error)));
        return recorded;
      });
  llvm::append_range(verdict.notes, report.notes);
  return report.problems.empty() ? llvm::Error::success()
                                 : llvm::make_error<Problem>(report.problems.front());
}

static void addRecord(const Subcommand &golden, const Options &defaults) {
  auto request = std::make_shared<GoldenRequest>(GoldenRequest{{.options = defaults}});
  Options &options = request->options;
  Subcommand command =
      addAction(golden, "record", "Checks cases, and adds them with their results", *request);
  request->record = importAndRecord;
  command.list("CASE", request->cases, "", programHelp, Presence::Required);
  command.list("--path", options.paths, "P,Q", "The paths to record (default: all that can run)");
  addCompilingFlags(command, options);
  addRunningFlags(command, options);
  command.list("--expect", options.expectedFiles, "FILE", "The next expected output");
  command.option("--sets", options.sets, "N", "Input sets to generate, as for check");
  command.flag("--every-pass", options.everyPass, "Compares after every pass, however slow");
  command.option("--name", request->name, "NAME", "The case's name in the suite");
  command.flag("--replace", request->replace, "Replaces a case of the same name");
  addJobsFlag(command, request->batch);
  command.onRun([request] {
    return serveSuite(*request, [&](llvm::raw_ostream &os) { return recordSuite(*request, os); });
  });
}

static void addVerifyingFlags(const Subcommand &command, GoldenRequest &request) {
  Options &options = request.options;
  command.list("NAME", request.cases, "", "The cases to take (default: all)");
  command.list("--path", options.paths, "P,Q",
               "The recorded paths to take, or pipeline (default: all)");
  command.option("--cpu", options.cpu, "NAME", "The processor to run on (default: this one)");
  command.option("--cycle-slack", request.slackText, "N|P%",
                 "How far cycles may move (default: 0)");
  command.option("-o,--output", options.reproducerFolder, "DIR",
                 "Saves wrong results' reproducers here");
}

void addGolden(const Subcommand &root, const Options &defaults) {
  Subcommand golden = root.add("golden", "Keeps a regression suite of cases and their results");
  addRecord(golden, defaults);

  auto request = std::make_shared<GoldenRequest>(GoldenRequest{{.options = defaults}});
  Subcommand verify =
      addAction(golden, "verify", "Fails, naming the pass, where a result has changed", *request);
  addVerifyingFlags(verify, *request);
  addBatchFlags(verify, request->batch);
  verify.onRun([request] {
    return serveSuite(*request, [&](llvm::raw_ostream &os) { return verifySuite(*request, os); });
  });

  Subcommand update =
      addAction(golden, "update", "Shows what has changed, then stores it", *request);
  addVerifyingFlags(update, *request);
  addJobsFlag(update, request->batch);
  update.flag("-y,--yes", request->yes, "Stores without asking");
  update.onRun([request] {
    auto confirm = [&](const std::string &question) { return request->yes || ask(question); };
    return serveSuite(*request,
                      [&](llvm::raw_ostream &os) { return updateSuite(*request, confirm, os); });
  });
}

} // namespace lockstep
