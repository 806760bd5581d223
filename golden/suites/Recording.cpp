#include "golden/suites/Recording.h"

#include "golden/Commands.h"
#include "golden/Context.h"
#include "golden/cases/Reproducer.h"
#include "golden/passes/UserPasses.h"
#include "golden/suites/Trace.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/TensorFile.h"

using llvm::StringRef;

namespace lockstep::suites {

llvm::Expected<OpenCase> OpenCase::of(CaseFiles files) {
  OpenCase open;
  if (llvm::Error error = createContext(files.options).moveInto(open.context))
    return error;
  std::vector<std::string> notes;
  auto module = loadSource(files, open.context.get(), notes);
  if (!module)
    return module.takeError();
  if (llvm::Error error = Case::of(std::move(files), std::move(*module)).moveInto(open.source))
    return error;
  return open;
}

PathVerdict verdictOfFinding(StringRef path, const Report &report) {
  PathVerdict verdict{.path = path.str(),
                      .change = report.verdict == Status::Error && !report.blame ? Change::Error
                                                                                 : Change::Wrong,
                      .reason = report.reason,
                      .exitCode = report.exitCode};
  if (const std::optional<Blame> &blame = report.blame) {
    verdict.path = blame->path.empty() ? verdict.path : blame->path;
    verdict.kind = nameOf(blame->kind);
    verdict.pass = blame->pass.empty()
                       ? llvm::join(llvm::make_second_range(blame->candidates), "' or '")
                       : blame->pass;
    if (!blame->reproducer.empty())
      verdict.reason += "; reproducer: " + blame->reproducer;
  }
  return verdict;
}

/// The sets that `check` starts with, on which the first form that can be interpreted is defined.
static llvm::Expected<std::vector<InputSet>> chooseSets(const Case &source, bool &sourceRuns) {
  auto setsOf = [&](const Case &form) -> llvm::Expected<std::vector<InputSet>> {
    Reference reference(form);
    std::vector<std::string> notes;
    if (llvm::Error error = reference.establish(notes))
      return error;
    return reference.sets().vec();
  };
  auto sets = setsOf(source);
  sourceRuns = static_cast<bool>(sets);
  if (sets || !source.options.pipeline)
    return sets;
  if (auto lowering = llvm::expectedToOptional(runPipeline(source, *source.module))) {
    for (const mlir::OwningOpRef<mlir::ModuleOp> &form : lowering->forms) {
      auto later =
          form ? llvm::expectedToOptional(Case::of(source, form.get().clone())) : std::nullopt;
      if (auto found = later ? llvm::expectedToOptional(setsOf(*later)) : std::nullopt) {
        llvm::consumeError(sets.takeError());
        return std::move(*found);
      }
    }
  }
  return sets;
}

static llvm::Expected<PathRecord> recordPath(const Case &source, StringRef path,
                                             llvm::ArrayRef<InputSet> sets) {
  std::string cpu = source.options.cpu.value_or("");
  auto trace = Trace::lower(source, path, cpu, sets);
  if (!trace)
    return trace.takeError();
  if (trace->lowering.failure)
    return llvm::make_error<Problem>(*trace->lowering.failure);
  if (llvm::Error error = trace->target ? trace->runBackend() : trace->interpretLast())
    return error;
  trace->interpretSteps();
  if (trace->target)
    trace->record.cpu = portableCpu(source, *trace->target, cpu);
  return std::move(trace->record);
}

/// Only the names: a suite is moved, and its user says where the code is.
static std::vector<std::string> neededFlags(const Options &options) {
  std::vector<std::string> flags;
  auto add = [&](StringRef flag, StringRef file) {
    flags.push_back((flag + " " + llvm::sys::path::filename(file)).str());
  };
  if (!options.optTool.empty())
    add("--opt-tool", options.optTool);
  for (const std::string &plugin : options.dialectPlugins)
    add("--load-dialect-plugin", plugin);
  for (const std::string &plugin : options.passPlugins)
    add("--load-pass-plugin", plugin);
  return flags;
}

static llvm::Error writeCase(const Case &source, const Record &record, StringRef draft) {
  CaseOptions options = source.options;
  options.paths.clear();
  for (const PathRecord &path : record.paths)
    if (path.name != pipelinePath)
      options.paths.push_back(path.name);
  if (llvm::Error error = copyProgram(source.program, draft))
    return error;
  for (const auto &[position, file] : source.expected)
    if (llvm::Error error =
            copyTensor(file, joinPath(draft, "output_" + llvm::Twine(position))).takeError())
      return error;
  if (llvm::Error error = writeCaseOptions(options, "# A case of a recorded suite.\n", draft))
    return error;
  return record.write(draft);
}

llvm::Error recordCase(StringRef program, const Options &options, StringRef draft,
                       CaseVerdict &verdict) {
  auto files = findCaseFiles(program, options);
  if (!files)
    return files.takeError();
  if (files->options.against || !options.compiledFolder.empty())
    return makeProblem(ProblemKind::BadInput,
                       "saved IR and compiled folders never change, so there is nothing to record; "
                       "give a pipeline or a path",
                       program);
  Report report = checkProgram(program, options);
  if (report.exitCode != ExitCode::Done && report.verdict != Status::Inconclusive) {
    verdict.paths.push_back(verdictOfFinding("", report));
    return llvm::Error::success();
  }

  auto open = OpenCase::of(std::move(*files));
  if (!open)
    return open.takeError();
  const Case &source = *open->source;
  Record record{.needs = neededFlags(options)};
  bool sourceRuns = false;
  if (llvm::Error error = chooseSets(source, sourceRuns).moveInto(record.sets))
    return error;
  // The source's own results tell a changed program from a changed pass.
  std::vector<std::string> paths(sourceRuns ? 1 : 0, interpreterPath.str());
  for (const PathReport &path : report.paths) {
    if (path.outcome.status == Status::Inconclusive)
      verdict.notes.push_back(path.name + " is not shown to be right: " + path.outcome.reason);
    if (path.outcome.status == Status::Skipped)
      verdict.notes.push_back(path.name + " was left out: " + path.outcome.reason);
    else if (path.outcome.status == Status::Unavailable && options.targetNamed(path.name))
      verdict.notes.push_back(path.name + " is unavailable: " + path.outcome.reason);
    else if (path.outcome.status >= Status::Agree && path.name != interpreterPath)
      paths.push_back(path.name);
  }
  for (const std::string &path : paths)
    if (llvm::Error error =
            recordPath(source, path, record.sets).moveInto(record.paths.emplace_back()))
      return error;
  if (llvm::Error error = writeCase(source, record, draft))
    return error;
  for (const PathRecord &path : record.paths)
    verdict.paths.push_back({.path = path.name, .change = Change::Recorded, .cycles = path.cycles});
  return llvm::Error::success();
}

} // namespace lockstep::suites
