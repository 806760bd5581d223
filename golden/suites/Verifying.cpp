#include "golden/suites/Verifying.h"

#include "golden/Commands.h"
#include "golden/cases/Reproducer.h"
#include "golden/suites/Recording.h"
#include "golden/suites/Trace.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Temporary.h"

using llvm::StringRef;

namespace lockstep::suites {

llvm::Expected<CycleSlack> CycleSlack::parse(StringRef text) {
  StringRef number = text;
  CycleSlack slack{.isPercent = number.consume_back("%")};
  if (number.getAsDouble(slack.amount) || !std::isfinite(slack.amount) || slack.amount < 0 ||
      (!slack.isPercent && slack.amount != std::trunc(slack.amount)))
    return makeProblem(
        ProblemKind::BadInput,
        "'--cycle-slack' needs whole cycles such as 40, or a share such as 2.5%, found '" + text +
            "'");
  return slack;
}

bool CycleSlack::allows(int64_t recorded, int64_t actual) const {
  return static_cast<double>(std::abs(actual - recorded)) <=
         (isPercent ? amount * static_cast<double>(recorded) / 100 : amount);
}

static bool differ(const SharedResults &left, const SharedResults &right) {
  return left && right && left != right && compareResults(*left, *right).status != Status::Agree;
}

/// Calls `visit` with each of today's steps, the recorded step of the same pass (or null, for a new
/// pass), and the recorded steps before that one which no longer run. It stops at the first name
/// that `visit` gives.
static std::string alignSteps(const PathRecord &recorded, const PathRecord &today,
                              llvm::function_ref<std::string(const StepRecord &, const StepRecord *,
                                                             llvm::ArrayRef<StepRecord>)>
                                  visit) {
  llvm::ArrayRef<StepRecord> rest = recorded.steps;
  for (const StepRecord &step : today.steps) {
    auto gone = rest.take_until([&](const StepRecord &old) { return old.pass == step.pass; });
    bool found = gone.size() < rest.size();
    std::string name =
        visit(step, found ? &rest[gone.size()] : nullptr, gone.take_front(found ? gone.size() : 0));
    if (!name.empty())
      return name;
    rest = rest.drop_front(found ? gone.size() + 1 : 0);
  }
  return "";
}

static std::string firstChangedIr(const PathRecord &recorded, const PathRecord &today) {
  StringRef previous;
  return alignSteps(recorded, today, [&](const StepRecord &step, const StepRecord *old, auto) {
    bool changed = step.digest != (old ? StringRef(old->digest) : previous);
    previous = step.digest;
    return changed ? step.pass : "";
  });
}

/// `start` is what the source gave when it was recorded.
static std::string firstChangedResults(const PathRecord &recorded, const PathRecord &today,
                                       SharedResults start) {
  SharedResults expected = std::move(start);
  std::string name = alignSteps(
      recorded, today,
      [&](const StepRecord &step, const StepRecord *old, llvm::ArrayRef<StepRecord> gone) {
        std::string missed;
        for (const StepRecord &dropped : gone)
          if (missed.empty() && differ(expected, dropped.results))
            missed = dropped.pass;
        if (old)
          expected = old->results;
        if (!differ(expected, step.results))
          return std::string();
        return missed.empty() ? step.pass : missed;
      });
  // If every step agrees, it is the back end that has changed, or IR that cannot be interpreted.
  bool lastIsKnown = !today.steps.empty() && !recorded.steps.empty() &&
                     today.steps.back().results && recorded.steps.back().results;
  return name.empty() && !lastIsKnown ? firstChangedIr(recorded, today) : name;
}

namespace {

class Verifier {
public:
  Verifier(const Case &source, Record &record, const Options &options, CycleSlack slack)
      : source(source), record(record), options(options), slack(slack) {}

  /// A path that needs an update gets today's results in the record.
  PathVerdict verify(PathRecord &path);

private:
  Report check(StringRef path, StringRef cpu, size_t set) const;
  std::optional<PathVerdict> findFault(StringRef path, StringRef cpu, std::string &doubt) const;
  PathVerdict compare(PathRecord &recorded, Trace &today, StringRef cpu);
  SharedResults sourceResults() const;

  const Case &source;
  Record &record;
  const Options &options;
  CycleSlack slack;
  SharedResults changedSource; ///< What the source gave, if it no longer does.
};

} // namespace

SharedResults Verifier::sourceResults() const {
  return record.paths.front().name == interpreterPath ? record.paths.front().results : nullptr;
}

Report Verifier::check(StringRef path, StringRef cpu, size_t set) const {
  Options checking = source.options;
  checking.sets = 0;
  checking.inputFiles = inputFilesOf(source.name, set, source.signature.inputs.size());
  checking.paths = {path.str()};
  checking.cpu = cpu.empty() ? std::nullopt : std::optional(cpu.str());
  if (!options.reproducerFolder.empty())
    checking.reproducerFolder =
        joinPath(options.reproducerFolder, llvm::sys::path::filename(source.name) + "-" + path);
  if (path == pipelinePath)
    checking.paths.clear();
  else
    checking.pipeline.reset();
  CaseFiles files = static_cast<const CaseFiles &>(source);
  files.options = checking;
  files.inputs.clear();
  for (auto [position, file] : llvm::enumerate(checking.inputFiles))
    files.inputs[position] = file;
  if (set != 0)
    files.expected.clear();

  // A copy holds exactly these options. In the suite, the recorded ones would fill the gaps.
  Report report;
  auto scratch = ScratchFolder::create();
  if (llvm::Error error = scratch ? copyCase(files, scratch->path()) : scratch.takeError()) {
    report.fail(takeProblem(std::move(error)));
    return report;
  }
  checking.inputFiles.clear();
  return checkProgram(scratch->path(), checking);
}

/// Judges today's results against the source, as `check` does. `doubt` says why it could not.
std::optional<PathVerdict> Verifier::findFault(StringRef path, StringRef cpu,
                                               std::string &doubt) const {
  for (size_t set = 0; set < record.sets.size(); ++set) {
    Report report = check(path, cpu, set);
    if (report.verdict == Status::Inconclusive) {
      doubt = set == 0 ? report.reason : doubt;
    } else if (report.exitCode == ExitCode::Unavailable) {
      doubt = report.reason;
    } else if (report.exitCode != ExitCode::Done) {
      PathVerdict verdict = verdictOfFinding(path, report);
      verdict.path = path;
      // The program was taken when it was recorded, so a refusal is a regression.
      if (verdict.exitCode == ExitCode::BadInput && !meansFullDisk(verdict.reason))
        std::tie(verdict.change, verdict.exitCode) = std::pair(Change::Wrong, ExitCode::Finding);
      return verdict;
    }
  }
  return std::nullopt;
}

PathVerdict Verifier::compare(PathRecord &recorded, Trace &today, StringRef cpu) {
  PathVerdict verdict{.path = recorded.name, .cycles = today.record.cycles};
  Outcome outcome = compareResults(*recorded.results, *today.record.results);
  bool cyclesMoved =
      recorded.cycles && verdict.cycles && !slack.allows(*recorded.cycles, *verdict.cycles);
  if (verdict.cycles != recorded.cycles)
    verdict.recordedCycles = recorded.cycles;
  if (outcome.status == Status::Agree && !cyclesMoved)
    return verdict;

  verdict.exitCode = ExitCode::Finding;
  today.interpretSteps();
  if (outcome.status == Status::Agree) {
    verdict.change = Change::Cycles;
    verdict.pass = firstChangedIr(recorded, today.record);
    verdict.reason = llvm::formatv("{0} were recorded, and now there are {1}", *recorded.cycles,
                                   *verdict.cycles);
  } else {
    std::string doubt;
    if (std::optional<PathVerdict> fault = findFault(recorded.name, cpu, doubt))
      return *fault;
    verdict.change = Change::Values;
    verdict.reason =
        outcome.reason + ", on the " + record.sets[*outcome.inputSet].name + " inputs; ";
    if (recorded.name == interpreterPath) {
      changedSource = recorded.results;
      verdict.reason += "the source itself gives other results";
    } else if (changedSource) {
      verdict.reason += "this follows the source";
    } else {
      verdict.pass = firstChangedResults(recorded, today.record, sourceResults());
      verdict.reason += doubt.empty() ? "the new values agree with the source"
                                      : "the new values are not shown to be right: " + doubt;
    }
  }
  today.record.cpu = recorded.cpu;
  today.record.cycles = today.record.cycles ? today.record.cycles : recorded.cycles;
  recorded = today.record;
  return verdict;
}

PathVerdict Verifier::verify(PathRecord &path) {
  // The recorded processor's IR is interpreted where this machine would compile other IR.
  const Target *target = options.targetNamed(path.name);
  std::string here =
      target && !path.cpu.empty() && knowsCpu(source, *target, options.cpu.value_or(""))
          ? options.cpu.value_or("")
          : "";
  bool elsewhere = target && !path.cpu.empty() && !takesSameSteps(source, *target, path.cpu, here);
  std::string cpu = elsewhere ? path.cpu : here;
  auto today = Trace::lower(source, path.name, cpu, record.sets);
  if (!today)
    return PathVerdict::of(path.name, takeProblem(today.takeError()));

  std::optional<Problem> failure = today->lowering.failure;
  std::optional<Problem> unavailable;
  auto note = [&](llvm::Error error) {
    failure = error ? std::optional(takeProblem(std::move(error))) : std::nullopt;
  };
  if (!failure && target && !elsewhere)
    note(today->runBackend());
  if (failure && failure->kind == ProblemKind::Unavailable)
    unavailable = std::exchange(failure, std::nullopt);
  if (!failure && !today->record.results)
    note(today->interpretLast());

  std::string doubt;
  if (failure) {
    PathVerdict verdict =
        findFault(path.name, cpu, doubt).value_or(PathVerdict::of(path.name, *failure));
    if (verdict.pass.empty() && today->lowering.failure)
      verdict.pass = today->lowering.steps[today->lowering.forms.size()].pass;
    return verdict;
  }
  PathVerdict verdict = compare(path, *today, cpu);
  if (elsewhere && verdict.change != Change::Wrong) {
    if (std::optional<PathVerdict> fault = findFault(path.name, here, doubt))
      return *fault;
    if (verdict.change == Change::Same)
      verdict.reason =
          "the IR for " + path.cpu + " was interpreted; the code for " +
          (here.empty() ? "this machine" : here) +
          (doubt.empty() ? " agrees with the source" : " is not shown to be right: " + doubt);
  }
  if (unavailable && verdict.change == Change::Same) {
    verdict = PathVerdict::of(path.name, *unavailable);
    verdict.reason += "; the last IR gives the recorded values";
  }
  return verdict;
}

/// A plugin may stand in for a tool, or the other way round, so any of the flags will do.
static llvm::Error checkNeeds(StringRef folder, const Options &options) {
  auto value = readVersioned(joinPath(folder, recordName), folder);
  if (!value)
    return value.takeError();
  std::vector<std::string> needs;
  llvm::json::Path::Root root;
  llvm::json::ObjectMapper(*value, root).map("needs", needs);
  if (needs.empty() || !options.optTool.empty() || !options.passPlugins.empty() ||
      !options.dialectPlugins.empty())
    return llvm::Error::success();
  return makeProblem(
      ProblemKind::BadInput,
      "was recorded with " + llvm::join(needs, " ") +
          "; a suite never loads code or runs a program by itself, so give that again",
      folder);
}

static llvm::Error writeUpdate(StringRef folder, const Record &record, StringRef draft) {
  for (const std::string &path : listFolder(folder)) {
    StringRef name = llvm::sys::path::filename(path);
    if (name == recordedName || llvm::sys::fs::is_directory(path))
      continue;
    if (llvm::Error error = checkInside(path, folder))
      return error;
    if (llvm::Error error = copyFile(path, joinPath(draft, name)))
      return error;
  }
  return record.write(draft);
}

llvm::Error verifyCase(StringRef folder, const Options &options, CycleSlack slack, StringRef draft,
                       CaseVerdict &verdict) {
  Options trusted = options;
  trusted.paths.clear();
  trusted.pipeline = trusted.cpu = std::nullopt;
  llvm::Error missing = checkNeeds(folder, options);
  auto files = missing ? std::move(missing) : findCaseFiles(folder, trusted);
  if (!files)
    return files.takeError();
  if (options.pipeline && options.pipeline == files->options.pipeline)
    files->options.pipelinePlace.clear();
  else if (options.pipeline && files->options.pipeline)
    verdict.notes.emplace_back("this case has its own pipeline, which --pipeline does not replace");
  auto open = OpenCase::of(std::move(*files));
  auto record = open ? Record::read(folder, open->source->signature) : open.takeError();
  if (!record)
    return record.takeError();

  Verifier verifier(*open->source, *record, options, slack);
  std::string picked = llvm::join(options.paths, ",");
  bool cpuIsKnown = !options.cpu;
  bool hasCpu = false;
  for (PathRecord &path : record->paths) {
    if (!picked.empty() && !llvm::is_contained(llvm::split(picked, ','), path.name))
      continue;
    verdict.paths.push_back(verifier.verify(path));
    if (const Target *target = options.targetNamed(path.name); target && !path.cpu.empty()) {
      hasCpu = true;
      cpuIsKnown = cpuIsKnown || knowsCpu(*open->source, *target, *options.cpu);
    }
  }
  if (hasCpu && !cpuIsKnown)
    return makeProblem(ProblemKind::BadInput,
                       "no path of this case has a processor '" + *options.cpu + "'");
  bool updatable = llvm::none_of(
      verdict.paths, [](const PathVerdict &path) { return path.change >= Change::Wrong; });
  if (draft.empty() || !updatable ||
      llvm::none_of(verdict.paths, std::mem_fn(&PathVerdict::needsUpdate)))
    return llvm::Error::success();
  return writeUpdate(folder, *record, draft);
}

} // namespace lockstep::suites
