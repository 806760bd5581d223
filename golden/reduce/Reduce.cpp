#include "golden/reduce/Reduce.h"

#include "golden/Commands.h"
#include "golden/Context.h"
#include "golden/cases/Inputs.h"
#include "golden/cases/Reproducer.h"
#include "golden/judge/Pipeline.h"
#include "golden/judge/Reference.h"
#include "golden/passes/UserPasses.h"
#include "golden/reduce/Search.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Temporary.h"

using namespace mlir;
using namespace lockstep::reduce;
using Clock = std::chrono::steady_clock;

namespace lockstep {

namespace fs = llvm::sys::fs;

/// What the case of a hang waits, unless its own timeout is less.
static constexpr double confirmedHangSeconds = 10;

namespace {

class Reducer {
public:
  Reducer(CaseFiles files, double budget, StringRef scratch)
      : files(std::move(files)), budget(budget), scratch(scratch) {}

  llvm::Expected<Report> run();

private:
  llvm::Error chooseFolder();
  llvm::Error findOriginal();
  Options reducedOptions() const;
  llvm::Expected<Candidate> firstCandidate();
  void startFromGuiltyPass(Search &search, const Options &options) const;
  llvm::Error save(const Candidate &candidate, StringRef text, Options options) const;
  Report confirm(const Candidate &best, const Options &options) const;

  CaseFiles files;
  double budget;
  StringRef scratch;
  std::string folder;
  Finding original;
  std::unique_ptr<MLIRContext> context;
};

} // namespace

llvm::Error Reducer::chooseFolder() {
  folder = files.options.outputFolder;
  if (folder.empty()) {
    std::string stem = llvm::sys::path::stem(StringRef(files.name).rtrim("/.")).str();
    stem += stem.empty() ? "reduced" : "-reduced";
    folder = stem;
    for (int number = 2; fs::exists(folder); ++number)
      folder = stem + "-" + std::to_string(number);
  }
  if (fs::equivalent(joinPath(folder, "program.mlir"), files.program) ||
      fs::equivalent(joinPath(folder, "before.mlir"), files.program))
    return makeProblem(ProblemKind::BadInput,
                       "this would overwrite the case that is being reduced; name another folder",
                       folder);
  return checkReplaceable(folder);
}

llvm::Error Reducer::findOriginal() {
  auto refuse = [&](const Twine &cause) {
    return makeProblem(ProblemKind::BadInput, cause, files.name);
  };
  Options options = files.options;
  if (options.against || !options.log.empty() || !options.compiledFolder.empty() ||
      !compiledFolderOf(files.name).empty())
    return refuse("a finding in saved IR or compiled code cannot be reduced, since Lockstep cannot "
                  "make those again for a smaller program; give the program with --pipeline (and "
                  "--opt-tool) or with --path");
  options.reproducerFolder = joinPath(scratch, "first");
  options.outputFolder.clear();
  original = Finding::inChild([&] { return checkProgram(files.name, options); }, scratch, {});
  // The finding's inputs are read from its reproducer, which may not have had room.
  if (llvm::Error error = checkRoomForTemporaries())
    return error;
  if (original.is(BlameKind::ExpectedOutput))
    return refuse("the program disagrees with its expected outputs, which no smaller program has; "
                  "to reduce another finding, leave them out");
  if (!original.kind.empty() && original.exitCode != ExitCode::Unavailable)
    return llvm::Error::success();
  if (original.exitCode > ExitCode::Finding)
    return makeProblem(original.exitCode == ExitCode::Unavailable ? ProblemKind::Unavailable
                                                                  : ProblemKind::BadInput,
                       original.explanation);
  return refuse("there is nothing to reduce: " +
                (original.exitCode == ExitCode::Done
                     ? "check finds no fault in it"
                     : "check is inconclusive (" + original.explanation + ")"));
}

/// One set of inputs, all stored, and only the path that has the finding.
Options Reducer::reducedOptions() const {
  Options options = files.options;
  options.inputFiles = options.expectedFiles = options.shapes = options.ranges = {};
  options.outputFolder = options.reproducerFolder = "";
  options.cast.reset();
  options.sets = 0;
  if (original.path == pipelinePath) {
    options.paths.clear();
    options.intrinsics.clear();
  } else if (!original.path.empty()) {
    options.paths = {original.path};
    options.pipeline.reset();
    options.pipelinePlace.clear();
  }
  if (original.is(BlameKind::Hang))
    options.timeout = std::min(options.timeoutSeconds(), confirmedHangSeconds);
  return options;
}

/// The inputs that showed the finding. One that needs none gets a set that the source is defined
/// on.
static llvm::Expected<std::vector<Tensor>> inputsOfFinding(Case &source, StringRef reproducer) {
  NumberedFiles saved =
      llvm::expectedToOptional(findNumberedFiles(reproducer, "input")).value_or(NumberedFiles());
  if (saved.size() == source.signature.inputs.size())
    source.inputs = saved;
  auto given = source.readInputs();
  if (!given)
    return given.takeError();
  std::vector<std::string> notes;
  if (Reference reference(source);
      source.inputs.size() < given->size() && !llvm::errorToBool(reference.establish(1, notes)))
    return reference.sets().front().inputs;
  auto generator = InputGenerator::create(source.signature.inputs, std::move(*given),
                                          source.options, *source.module);
  if (!generator)
    return generator.takeError();
  return generator->generate(0);
}

llvm::Expected<Candidate> Reducer::firstCandidate() {
  if (llvm::Error error = createContext(files.options).moveInto(context))
    return error;
  // An op is built only from a dialect that is loaded.
  context->loadDialect<arith::ArithDialect, cf::ControlFlowDialect>();
  std::vector<std::string> notes;
  Candidate candidate;
  if (llvm::Error error = loadSource(files, context.get(), notes).moveInto(candidate.module))
    return error;
  if (auto entry = llvm::expectedToOptional(
          findEntry(*candidate.module, files.options.entry.value_or("")))) {
    files.options.entry = candidate.entryName = entry->getName().str();
    candidate.inputs.resize(entry->getNumArguments());
  }
  // A pass may crash on a program that has no signature which Lockstep knows.
  if (auto source = llvm::expectedToOptional(Case::of(files, candidate.module->clone())))
    if (llvm::Error error =
            inputsOfFinding(*source, joinPath(scratch, "first")).moveInto(candidate.inputs))
      return error;

  if (std::optional<std::string> pipeline = reducedOptions().pipeline) {
    auto steps = splitPipeline(*pipeline);
    if (!steps)
      return steps.takeError();
    for (const Step &step : *steps)
      candidate.passes.push_back(step.pipeline);
  }
  return candidate;
}

/// The IR that the guilty pass is given may shrink further than the source that led to it.
void Reducer::startFromGuiltyPass(Search &search, const Options &options) const {
  const Candidate &best = search.best();
  if (best.passes.size() < 2)
    return;
  CaseFiles earlier = files;
  earlier.options = options;
  earlier.options.pipeline = llvm::join(llvm::drop_end(best.passes), ",");
  auto lowering = llvm::expectedToOptional(runPipeline(earlier, *best.module));
  if (!lowering || lowering->failure)
    return;
  if (search.adopt({lowering->before(lowering->forms.size()).clone(),
                    best.entryName,
                    best.inputs,
                    {best.passes.back()}}))
    search.shrinkProgram();
}

llvm::Error Reducer::save(const Candidate &candidate, StringRef text, Options options) const {
  if (!candidate.passes.empty())
    options.pipeline = llvm::join(candidate.passes, ",");
  auto staged = StagedFolder::create(folder);
  if (llvm::Error error = staged ? candidate.write(text, staged->path()) : staged.takeError())
    return error;
  if (llvm::Error error = writeReproducerOptions(options, staged->path()))
    return error;
  if (llvm::Error error = noteNeededFlags(staged->path(), options).takeError())
    return error;
  return publishReproducer(*staged, folder);
}

/// Checks the saved case in full, as its user will.
Report Reducer::confirm(const Candidate &best, const Options &options) const {
  if (original.kind == Finding::death) {
    Report report{.program = folder, .verdict = Status::Error, .reason = original.cause};
    report.blame = {.kind = BlameKind::Crash, .outcome = {.reason = "Lockstep " + original.cause}};
    return report;
  }
  Options checking = options;
  if (!best.passes.empty())
    checking.pipeline = llvm::join(best.passes, ",");
  checking.reproducerFolder = joinPath(scratch, "last");
  Report report = checkProgram(folder, checking);
  for (const char *form : {"before.mlir", "after.mlir"})
    llvm::consumeError(copyFile(joinPath(checking.reproducerFolder, form), joinPath(folder, form)));
  llvm::consumeError(copyFolder(joinPath(checking.reproducerFolder, sampleFolder),
                                joinPath(folder, sampleFolder)));
  return report;
}

static std::string describeChange(const Size &before, const Size &after) {
  std::string text = llvm::formatv("{0} ops to {1}, {2} input elements to {3}", before.ops,
                                   after.ops, before.elements, after.elements);
  if (before.passes > 0)
    text += llvm::formatv(", {0} passes to {1}", before.passes, after.passes);
  return text;
}

llvm::Expected<Report> Reducer::run() {
  if (llvm::Error error = chooseFolder())
    return error;
  if (llvm::Error error = findOriginal())
    return error;
  auto first = firstCandidate();
  if (!first)
    return first.takeError();

  Clock::time_point start = Clock::now();
  Deadline end = start + std::chrono::milliseconds(std::llround(1000 * std::min(budget, 1e9)));
  Trials trials(reducedOptions(), original, fs::is_directory(files.name), scratch.str(), end);
  std::optional<Problem> unsaved;
  auto onBetter = [&](const Candidate &candidate, StringRef text) {
    llvm::Error error = save(candidate, text, trials.options);
    unsaved = error ? std::optional(takeProblem(std::move(error))) : std::nullopt;
  };
  auto announce = [&](const std::string &doing) { files.options.onActivity({folder, "", doing}); };
  Search search(trials, {onBetter, announce}, end);

  // Each set of inputs had a seed of its own for the order of concurrent tasks.
  constexpr int seedsToTry = 4;
  for (int tried = 1; !search.adopt(first->clone()); ++tried) {
    if (!trials.fullDisk.empty())
      return makeProblem(ProblemKind::BadInput, trials.fullDisk);
    if (tried == seedsToTry || hasPassed(end))
      return makeProblem(ProblemKind::Limit,
                         "the finding (" + original.describe() + ") did not show again " +
                             (hasPassed(end) ? "within the budget; raise --budget"
                                             : "on the same inputs, so it cannot be reduced"),
                         files.name);
    trials.options.seed = static_cast<uint64_t>(trials.options.seed.value_or(0)) + 1;
  }
  if (!unsaved) {
    search.shrinkProgram();
    startFromGuiltyPass(search, trials.options);
    search.finish();
  }
  if (unsaved)
    return llvm::make_error<Problem>(*unsaved);
  if (!trials.fullDisk.empty())
    return makeProblem(ProblemKind::BadInput,
                       trials.fullDisk + "; the best case so far is in " + folder);
  bool ranOut = hasPassed(end);
  std::chrono::duration<double> spent = Clock::now() - start;

  Report report = confirm(search.best(), trials.options);
  bool confirmed = original.kind == Finding::death || Finding::of(report).repeats(original);
  if (!confirmed && llvm::any_of(report.errors, meansFullDisk))
    return report;
  report.exitCode = confirmed ? ExitCode::Done : ExitCode::Finding;
  llvm::append_range(report.notes, std::exchange(report.errors, {}));
  report.problems.clear();
  if (std::optional<Blame> &blame = report.blame) {
    blame->reproducer = folder;
    if (std::string flags = flagsFor(folder, trials.options); !flags.empty())
      blame->reproducerFlags = flags;
  }
  report.notes.push_back(llvm::formatv(
      "reduced {0}, in {1} trials and {2:f1} s; the case is in {3}",
      describeChange(first->size(), search.best().size()), trials.count(), spent.count(), folder));
  if (ranOut)
    report.notes.emplace_back("the budget ran out; reduce that case to go on, or raise --budget");
  if (!confirmed)
    report.notes.push_back("the finding (" + original.describe() +
                           ") showed in a trial, but not in this last check of the case");
  return report;
}

static llvm::Expected<Report> reduceCase(StringRef program, const Options &options, double budget) {
  if (std::isnan(budget) || budget <= 0)
    return makeProblem(ProblemKind::BadInput, "'--budget' must be a positive number of seconds");
  auto files = findCaseFiles(program, options);
  auto scratch = files ? ScratchFolder::create() : files.takeError();
  if (!scratch)
    return scratch.takeError();
  return Reducer(std::move(*files), budget, scratch->path()).run();
}

Report reduceProgram(StringRef program, const Options &options, double budgetSeconds) {
  auto reduced = reduceCase(program, options, budgetSeconds);
  if (reduced)
    return std::move(*reduced);
  Report report{.program = program.str()};
  report.fail(takeProblem(reduced.takeError()));
  return report;
}

} // namespace lockstep
