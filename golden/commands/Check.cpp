#include "golden/Commands.h"
#include "golden/Context.h"
#include "golden/judge/Backend.h"
#include "golden/judge/CaseCheck.h"
#include "golden/judge/StepCheck.h"
#include "golden/judge/Stoppage.h"
#include "golden/passes/UserPasses.h"
#include "semantics/ir/Files.h"

namespace lockstep {

/// Takes as the source the first form that can be interpreted.
static llvm::Error checkFromFirstForm(const CaseFiles &files, const Lowering &lowering,
                                      Report &report) {
  std::optional<Problem> obstacle;
  for (size_t start = 0; start <= lowering.forms.size(); ++start) {
    mlir::ModuleOp form = start == 0 ? *lowering.original : *lowering.forms[start - 1];
    if (!obstacle && start > 0 && lowering.unread.contains(start - 1))
      obstacle = lowering.unread.at(start - 1).why;
    if (!form)
      continue;
    Report attempt = report;
    if (start > 0)
      attempt.notes.push_back(
          "checking starts after " + listSteps(lowering, lowering.changedSteps(0, start)) +
          ", unchecked: " +
          (obstacle ? Outcome::of(*obstacle).reason
                    : "the log does not show the program before; give it as PROGRAM"));
    auto source = Case::of(files, form.clone());
    bool hasEntry = static_cast<bool>(source);
    llvm::Error error =
        source ? checkCase(*source, {&lowering, start}, attempt) : source.takeError();
    if (!error) {
      report = std::move(attempt);
      return error;
    }
    Problem problem = takeProblem(std::move(error));
    if (hasEntry && problem.kind != ProblemKind::Unsupported)
      return llvm::make_error<Problem>(problem);
    obstacle = obstacle.value_or(problem);
  }

  if (std::optional<BlameKind> fault = faultOf(lowering)) {
    PathReport path{.name = pipelinePath.str(),
                    .steps = skipSteps(lowering, "no form can be interpreted")};
    blameFailure(report, *fault, path, {files, nullptr, nullptr, &lowering});
    report.conclude(path.outcome.status, path.outcome.reason);
    report.paths.push_back(std::move(path));
    return llvm::Error::success();
  }
  if (lowering.failure)
    return describeRefusal(lowering);
  if (!obstacle)
    return makeProblem(ProblemKind::BadInput, "shows no IR", files.options.log);
  if (obstacle->kind == ProblemKind::Unsupported &&
      !lowering.changedSteps(0, lowering.forms.size()).empty())
    obstacle->message += "; no later form can be interpreted either";
  return llvm::make_error<Problem>(*obstacle);
}

static llvm::Error checkFiles(CaseFiles files, Report &report) {
  Options &options = files.options;
  for (const std::string &name : options.paths)
    if (llvm::Error error = checkPathName(name))
      return error;
  if (!options.inputFiles.empty() && files.expected.empty() &&
      llvm::sys::fs::exists(joinPath(files.name, "output_0.npy")))
    report.notes.emplace_back("the case's expected outputs are for other inputs, so nothing was "
                              "compared with them; --expect gives others");
  options.onActivity({files.name, "", "loading"});
  auto context = createContext(options);
  auto module = context ? loadSource(files, context->get(), report.notes) : context.takeError();
  if (!module)
    return module.takeError();
  if (!hasUserPasses(options)) {
    if (!options.optTool.empty())
      report.notes.emplace_back("--opt-tool ran no pass, since there is no pipeline");
    auto source = Case::of(files, std::move(*module));
    return source ? checkCase(*source, {}, report) : source.takeError();
  }

  // Settled now, so that no pass can change which function is meant.
  if (*module && !options.entry)
    if (auto entry = llvm::expectedToOptional(findEntry(**module, "")))
      options.entry = entry->getName().str();
  auto lowering = traceUserPasses(files, **module, context->get(), report.notes);
  return lowering ? checkFromFirstForm(files, *lowering, report) : lowering.takeError();
}

Report checkProgram(llvm::StringRef program, const Options &options) {
  Report report{.program = program.str()};
  auto files = findCaseFiles(program, options);
  if (llvm::Error error = files ? checkFiles(std::move(*files), report) : files.takeError())
    report.fail(takeProblem(std::move(error)));
  if (report.exitCode == ExitCode::Fault &&
      (!report.blame || report.blame->kind != BlameKind::Crash))
    reportFault(program, options, {}, report);
  return report;
}

} // namespace lockstep
