#include "golden/tune/Tune.h"

#include "golden/Commands.h"
#include "golden/commands/WithCase.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Lowering.h"
#include "golden/tune/Journal.h"
#include "golden/tune/Search.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"

using llvm::formatv;
using llvm::StringRef;

namespace lockstep {
namespace tune {

static constexpr double defaultBudget = 300;
/// Of a measured time. Less may be noise.
static constexpr double leastMeasuredGain = 0.03;

/// The first line of a result, which shows whether the others have been edited.
static std::string headingOf(StringRef rest) {
  return "// Written by lockstep tune, with the hash " + llvm::utohexstr(llvm::xxh3_64bits(rest));
}

static llvm::Error checkReplaceable(StringRef file) {
  if (!llvm::sys::fs::exists(file))
    return llvm::Error::success();
  auto old = readFile(file);
  if (!old)
    return old.takeError();
  auto [first, rest] = (*old)->getBuffer().split('\n');
  if (first == headingOf(rest))
    return llvm::Error::success();
  return makeProblem(
      ProblemKind::BadInput,
      "this is not as tune wrote it, so tune will not overwrite it; name another file with -o",
      file);
}

namespace {

class Tuner {
public:
  Tuner(StringRef program, const TuneOptions &tuning, const Options &options, Scorer scorer,
        ScratchFolder scratch)
      : program(program), tuning(tuning), options(options), scorer(std::move(scorer)),
        scratch(std::move(scratch)), trialFile(joinPath(this->scratch.path(), "schedule.mlir")) {}

  llvm::Error run(Report &report) {
    if (llvm::Error error = start())
      return error;
    Settings none(knobs.size());
    auto first = score(none, /*isFirst=*/true);
    if (!first)
      return first.takeError();
    Search search{.score = [&](const Settings &settings) { return score(settings); },
                  .axesAround = [&](const Settings &settings) { return axesAround(settings); },
                  .leastGain = scorer.isMeasured() ? leastMeasuredGain : 0,
                  .best = none,
                  .bestScore = first->value_or(Score())};
    before = after = search.bestScore.total;
    if (llvm::Error error = search.run())
      return error;
    if (llvm::Error error = confirm(search.best))
      return error;
    if (llvm::Error error =
            search.best == none ? llvm::Error::success() : check(search.best, report))
      return error;
    if (report.exitCode != ExitCode::Done)
      return llvm::Error::success();
    return keep(search, report);
  }

private:
  llvm::Error writeTrial(const Settings &settings, bool hasLabels) const {
    return writeFile(trialFile, schedules::scriptOf(knobs, settings, tuning.target, hasLabels));
  }

  /// Gives `use` the form before `pass`, under the trial's schedule. Each has a context of its own,
  /// since a context keeps all the weights that were ever packed in it.
  llvm::Error withFormBefore(StringRef pass,
                             llvm::function_ref<void(Case &, mlir::ModuleOp)> use) const {
    Options quiet = options;
    quiet.schedule = trialFile;
    quiet.onActivity = [](const Activity &) {};
    Report report = withCase(program, quiet, [&](Case &source, Report &) -> llvm::Error {
      auto steps =
          options.targetNamed(tuning.target)->steps(*source.module, source.options.forCompiler());
      if (!steps)
        return steps.takeError();
      steps->erase(llvm::find_if(*steps, [&](const Step &step) { return step.pass == pass; }),
                   steps->end());
      Lowering lowering =
          Lowering::run(source, *source.module, tuning.target, std::move(*steps), {});
      if (const std::optional<Problem> &failure = lowering.failure)
        return llvm::make_error<Problem>(*failure);
      use(source, lowering.before(lowering.forms.size()));
      return llvm::Error::success();
    });
    return report.problems.empty() ? llvm::Error::success()
                                   : llvm::make_error<Problem>(report.problems.front());
  }

  llvm::Error start() {
    deadline = secondsFromNow(tuning.budget.value_or(defaultBudget));
    std::string subject;
    auto describe = [&](Case &source, mlir::ModuleOp form) {
      knobs = schedules::knobsOf(form);
      CompileOptions own = source.options.forCompiler();
      subject =
          formatv("{0} {1} {2} {3} {4} {5} {6} {7} {8} {9} {10} {11} {12} {13}", LOCKSTEP_VERSION,
                  digestOf(form), tuning.target, scorer.unit(),
                  scorer.isMeasured() ? llvm::sys::getHostCPUName() : "", own.cpu, own.features,
                  own.threads, own.arch, own.winograd ? *own.winograd + 1 : 0, own.board,
                  own.dsp.value_or(-1), own.fifoDepth.value_or(-1), own.memory + own.io);
    };
    if (llvm::Error error = writeTrial({}, /*hasLabels=*/false))
      return error;
    if (llvm::Error error = withFormBefore("lockstep-place-schedules", describe))
      return error;
    if (llvm::Error error = Journal::open(tuning.file + ".journal.json", subject).moveInto(journal))
      return error;
    resumed = journal.size();
    return llvm::Error::success();
  }

  /// The first is the default schedule, which has to work, and which sets the scorer up.
  llvm::Expected<std::optional<Score>> score(const Settings &settings, bool isFirst = false) {
    std::string script = schedules::scriptOf(knobs, settings, tuning.target, /*hasLabels=*/true);
    const Score *known = journal.find(script);
    if (known && !isFirst)
      return *known;
    if (!isFirst && hasPassed(deadline))
      return std::nullopt;
    options.onActivity(
        {program.str(), tuning.target, formatv("trying schedule {0}", journal.size() + 1)});
    if (llvm::Error error = writeFile(trialFile, script))
      return error;
    auto scored = scorer.score(trialFile, isFirst ? Deadline() : deadline);
    if (!scored && isFirst)
      return scored.takeError();
    if (known)
      return *known;
    Score result = llvm::expectedToOptional(std::move(scored)).value_or(Score());
    if (std::isinf(result.total) && hasPassed(deadline))
      return std::nullopt;
    if (llvm::Error error = journal.add(script, result))
      return error;
    return result;
  }

  llvm::Expected<std::vector<std::vector<schedules::Axis>>>
  axesAround(const Settings &settings) const {
    std::vector<std::vector<schedules::Axis>> axes;
    auto collect = [&](Case &source, mlir::ModuleOp form) {
      for (auto [number, knob] : llvm::enumerate(knobs))
        axes.push_back(axesOf(knob, schedules::labelOf(number), form, tuning.target,
                              source.options.forCompiler()));
    };
    if (llvm::Error error = writeTrial(settings, /*hasLabels=*/true))
      return error;
    if (llvm::Error error = withFormBefore(schedules::lastPlannerOf(tuning.target), collect))
      return error;
    return axes;
  }

  /// Scores the winner and the default in turns, as users will compile them. A winner that was only
  /// lucky becomes the default.
  llvm::Error confirm(Settings &winner) {
    Settings none(knobs.size());
    if (winner == none)
      return llvm::Error::success();
    options.onActivity({program.str(), tuning.target, "comparing the winner with the default"});
    before = after = HUGE_VAL;
    for (int round = 0; round < (scorer.isMeasured() ? 5 : 1); ++round) {
      for (auto [settings, least] : {std::pair(&none, &before), {&winner, &after}}) {
        llvm::Error error = writeTrial(*settings, /*hasLabels=*/false);
        auto scored = error ? std::move(error) : scorer.score(trialFile, {}, /*byLayer=*/false);
        if (!scored)
          return scored.takeError();
        *least = std::min(*least, scored->total);
      }
    }
    if (after >= before * (1 - (scorer.isMeasured() ? leastMeasuredGain : 0))) {
      winner = none;
      after = before;
    }
    return llvm::Error::success();
  }

  llvm::Error check(const Settings &winner, Report &report) const {
    // It stays where the finding's reproducer can name it.
    Options checking = options;
    checking.schedule = tuning.file + ".unchecked.mlir";
    checking.paths = {tuning.target};
    if (llvm::Error error =
            writeFile(checking.schedule,
                      schedules::scriptOf(knobs, winner, tuning.target, /*hasLabels=*/false)))
      return error;
    report = checkProgram(program, checking);
    if (report.exitCode == ExitCode::Done)
      std::ignore = llvm::sys::fs::remove(checking.schedule);
    else
      report.notes.push_back("the winner did not pass its check, so it was not kept; it is in " +
                             checking.schedule);
    return llvm::Error::success();
  }

  llvm::Error keep(const Search &search, Report &report) const {
    auto figure = [&](double value) {
      return formatv(scorer.isMeasured() ? "{0:e3}" : "{0:f0}", value).str();
    };
    std::string summary =
        after < before
            ? formatv("{0} {1} in place of {2}, {3:f1}% less", figure(after), scorer.unit(),
                      figure(before), 100 * (1 - after / before))
                  .str()
            : formatv("nothing beat the default's {0} {1}", figure(before), scorer.unit()).str();
    std::string text = "// " + summary + "\n" +
                       schedules::scriptOf(knobs, search.best, tuning.target, /*hasLabels=*/false);
    if (llvm::Error error = writeFile(tuning.file, headingOf(text) + "\n" + text))
      return error;
    report.outputs.push_back(
        formatv("tried {0} schedules{1}: {2}", journal.size(),
                resumed > 0 ? formatv(", {0} of them earlier", resumed).str() : "", summary));
    report.outputs.push_back("wrote " + tuning.file);
    if (knobs.empty())
      report.notes.emplace_back("the program has no reduction, and only those are tuned");
    if (!search.isFinished)
      report.notes.emplace_back(
          "the time ended before the search did; the same command goes on from here");
    report.ownFields["tuning"] = llvm::json::Object{
        {"unit", scorer.unit()},    {"default", before},         {"best", after},
        {"trials", journal.size()}, {"earlier_trials", resumed}, {"finished", search.isFinished}};
    return llvm::Error::success();
  }

  StringRef program;
  const TuneOptions &tuning;
  const Options &options;
  Scorer scorer;
  ScratchFolder scratch;
  std::string trialFile;
  Deadline deadline;
  std::vector<schedules::Knob> knobs;
  Journal journal;
  size_t resumed = 0;
  double before = 0, after = 0;
};

} // namespace

static llvm::Error tune(StringRef program, const TuneOptions &tuning, const Options &options,
                        Report &report) {
  constexpr double longestBudget = 1e9;
  if (tuning.budget &&
      (std::isnan(*tuning.budget) || *tuning.budget <= 0 || *tuning.budget > longestBudget))
    return makeProblem(ProblemKind::BadInput, "'--budget' must be a positive number of seconds");
  if (!options.schedule.empty())
    return makeProblem(
        ProblemKind::BadInput,
        "tune starts from the default schedule; leave out --schedule, and name its result with -o");
  if (!options.compiledFolder.empty())
    return makeProblem(ProblemKind::BadInput,
                       "tune compiles each schedule that it tries; leave out --compiled");
  if (llvm::Error error = soleTargetOf(tuning.target, options).takeError())
    return error;
  // The winner has to be checked.
  if (llvm::Error error = runnerOf(tuning.target).takeError())
    return error;
  if (llvm::Error error = checkReplaceable(tuning.file))
    return error;
  auto scorer = Scorer::create(program, tuning.target, options);
  auto scratch = scorer ? ScratchFolder::create() : scorer.takeError();
  if (!scratch)
    return scratch.takeError();
  return Tuner(program, tuning, options, std::move(*scorer), std::move(*scratch)).run(report);
}

} // namespace tune

Report tuneProgram(StringRef program, const TuneOptions &tuning, const Options &options) {
  Report report{.program = program.str()};
  if (llvm::Error error = tune::tune(program, tuning, options, report))
    report.fail(takeProblem(std::move(error)));
  return report;
}

} // namespace lockstep
