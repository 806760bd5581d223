#include "golden/judge/CaseCheck.h"

#include "compiler/Rewriting.h"
#include "compiler/hardware/vitis/VendorRules.h"
#include "golden/Commands.h"
#include "golden/cases/Reproducer.h"
#include "golden/device/Elsewhere.h"
#include "golden/estimate/Bounds.h"
#include "golden/estimate/Drawing.h"
#include "golden/intrinsics/Declared.h"
#include "golden/intrinsics/Implementations.h"
#include "golden/intrinsics/LinkedFunctions.h"
#include "golden/intrinsics/MappedSource.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Evidence.h"
#include "golden/judge/GpuCounts.h"
#include "golden/judge/StepCheck.h"
#include "golden/judge/Stoppage.h"
#include "golden/report/Stalls.h"

namespace lockstep {

namespace {

/// One program's check. It fills the report path by path, and blames the first finding.
class Check {
public:
  Check(const Case &source, UserPasses passes, Report &report)
      : source(source), passes(passes), report(report), reference(source) {}

  llvm::Error run();

private:
  llvm::Error checkSource(PathReport &path);
  llvm::Error checkUserPasses(PathReport &path);
  llvm::Error checkMapping(PathReport &path);
  llvm::Error checkTarget(PathReport &path);
  llvm::Error checkFailure(PathReport &path, const Lowering &lowering);
  llvm::Expected<StepFindings> checkLowering(PathReport &path, const Lowering &lowering,
                                             size_t start, const Deadline &deadline,
                                             Effort effort = Effort::Full);
  llvm::Expected<Outcome> checkBackend(PathReport &path, const Target &target,
                                       const Lowering &lowering, const StepFindings &findings,
                                       const Implementations &implementations,
                                       const Deadline &deadline);
  llvm::Error establishReference();
  llvm::Error bundle(PathReport &path, BundleContents contents);
  void explainDevice(PathReport &path, const Target &target);
  void addPath(llvm::StringRef name, bool named,
               llvm::function_ref<llvm::Error(PathReport &)> check);
  void blame(BlameKind kind, const PathReport &path, const Lowering *lowering = nullptr,
             llvm::ArrayRef<size_t> suspects = {});
  void blameSource(BlameKind kind, PathReport &path);

  const Case &source;
  UserPasses passes;
  Report &report;
  Reference reference;
  std::optional<Problem> refusal;       ///< The first by the pass that maps onto intrinsics.
  std::optional<Results> sourceResults; ///< Kept while a later form is the reference.
};

} // namespace

void Check::blame(BlameKind kind, const PathReport &path, const Lowering *lowering,
                  llvm::ArrayRef<size_t> suspects) {
  const InputSet *set = path.outcome.inputSet ? &reference.sets()[*path.outcome.inputSet] : nullptr;
  fileBlame(report, kind, path, set ? set->name : "",
            {source, *source.module, set ? &set->inputs : nullptr, lowering, suspects});
}

/// The passes that made the source, if any did, are not cleared.
void Check::blameSource(BlameKind kind, PathReport &path) {
  if (passes.start > 0)
    path.outcome.reason +=
        "; the fault may also lie in " +
        listSteps(*passes.lowering, passes.lowering->changedSteps(0, passes.start));
  blame(kind, path);
}

llvm::Error Check::establishReference() {
  if (const std::string &bundle = source.options.resultFolder; !bundle.empty()) {
    auto sets = readBundledInputs(bundle, source.module.get().getContext());
    return sets ? reference.adopt(std::move(*sets)) : sets.takeError();
  }
  llvm::Error error = reference.establish(report.notes);
  if (!error && !source.options.sets)
    reference.addSetsIfSmall();
  return error;
}

llvm::Error Check::checkSource(PathReport &path) {
  auto expected = source.readExpected();
  if (!expected)
    return expected.takeError();
  if (llvm::Error error = establishReference()) {
    Problem problem = takeProblem(std::move(error));
    path.outcome = Outcome::of(problem);
    if (problem.kind == ProblemKind::Limit)
      path.outcome.status = Status::Inconclusive;
    else if (!isFinding(path.outcome.status))
      return llvm::make_error<Problem>(problem);
    path.ran = RunMode::Interpreted;
    if (problem.kind == ProblemKind::Undefined)
      blameSource(BlameKind::Undefined, path);
    return llvm::Error::success();
  }

  for (const InputSet &set : reference.sets())
    report.inputSets.push_back(set.name);
  const InputSet &first = reference.sets().front();
  path.ran = RunMode::Interpreted;
  path.seconds = first.seconds;
  for (auto [output, tensor] : llvm::enumerate(*expected)) {
    if (!tensor)
      continue;
    Outcome outcome = reference.judge(0, output, *tensor, first.outputs[output], Leeway::Stored);
    outcome.location = source.expected.at(output);
    path.outcome.merge(outcome);
  }
  if (isFinding(path.outcome.status))
    blameSource(BlameKind::ExpectedOutput, path);
  reference.describeSource(report);
  countGpuTraffic(source, Lowering(), first.inputs, report);
  return llvm::Error::success();
}

llvm::Expected<StepFindings> Check::checkLowering(PathReport &path, const Lowering &lowering,
                                                  size_t start, const Deadline &deadline,
                                                  Effort effort) {
  Results before = reference.results();
  auto findings = checkSteps(source, reference, lowering, start, path.name, deadline, effort);
  if (!findings)
    return findings;
  if (findings->restarted)
    sourceResults = std::move(before);
  path.steps = findings->steps;
  path.outcome = findings->outcome;
  for (const std::string &note : findings->notes)
    report.notes.push_back(path.name == pipelinePath ? note : path.name + ": " + note);
  Status status = path.outcome.status;
  // A deadlock under depths that the user forced is no pass's fault.
  if (!findings->suspects.empty() && (status != Status::Deadlock || !source.options.fifoDepth))
    blame(status == Status::Undefined ? BlameKind::Undefined : BlameKind::WrongResult, path,
          &lowering, findings->suspects);
  return findings;
}

llvm::Error Check::checkUserPasses(PathReport &path) {
  const Lowering &lowering = *passes.lowering;
  if (reference.sets().empty()) {
    path.steps = skipSteps(lowering, "the source gave no result to compare with");
  } else {
    auto findings = checkLowering(path, lowering, passes.start, source.options.deadline());
    if (!findings)
      return findings.takeError();
    path.ran = RunMode::Interpreted;
    if (!findings->unchecked.empty())
      path.outcome.merge({.status = Status::Inconclusive, .reason = findings->unchecked});
  }
  if (mlir::ModuleOp last = lowering.before(lowering.forms.size()))
    if (llvm::Error error = reportUses(source, path.name, last, report))
      return error;
  bool changed = !lowering.changedSteps(passes.start, lowering.forms.size()).empty();
  if (isFinding(path.outcome.status)) {
    if (lowering.failure)
      report.notes.push_back("the passes stopped at " + listSteps(lowering, lowering.forms.size()) +
                             ": " + Outcome::of(*lowering.failure).reason);
  } else if (std::optional<BlameKind> fault = faultOf(lowering)) {
    blameFailure(report, *fault, path, {source, *source.module, nullptr, &lowering});
  } else if (lowering.failure) {
    return describeRefusal(lowering);
  } else if (!changed && passes.start == 0) {
    report.notes.emplace_back("no pass changed the IR");
  } else if (!changed && source.expected.empty()) {
    path.outcome.merge({.status = Status::Inconclusive,
                        .reason = "nothing was checked: only one form can be interpreted"});
  }
  return llvm::Error::success();
}

llvm::Expected<Outcome> Check::checkBackend(PathReport &path, const Target &target,
                                            const Lowering &lowering, const StepFindings &findings,
                                            const Implementations &implementations,
                                            const Deadline &deadline) {
  mlir::ModuleOp lowered = *lowering.last;
  auto backend = runsElsewhere(source.options)
                     ? fetchResult({source, target, lowering, reference}, deadline)
                     : Backend::build(source, target, lowered, deadline);
  if (!backend)
    return backend.takeError();
  // By route, where a path builds the program in several ways.
  std::map<std::string, Results> routes;
  Outcome timing;
  for (auto [position, set] : llvm::enumerate(reference.sets())) {
    source.announce(path.name, "running on the " + set.name + " inputs");
    auto result = backend->executable->run(set.inputs, /*repeat=*/1, deadline);
    if (!result)
      return result.takeError();
    routes[result->route].push_back(std::move(result->outputs));
    for (RunResult::Route &other : result->otherRoutes)
      routes[other.name].push_back(std::move(other.outputs));
    if (position == 0 && !result->remark.empty())
      report.warnings.push_back(path.name + ": " + result->remark);
    if (position == 0)
      std::tie(path.ran, path.seconds, path.cycles, path.hostOps) =
          std::tuple(result->mode, result->seconds, result->cycles, result->hostOps);
    std::optional<int64_t> cycles = result->cycles;
    if (cycles && report.estimate && *cycles != report.estimate->cycles)
      timing.merge({.status = Status::Disagree,
                    .reason = llvm::formatv("the simulation took {0} cycles, and the schedule "
                                            "gives {1}",
                                            *cycles, report.estimate->cycles),
                    .inputSet = position});
  }
  Leeway leeway = findings.leeway;
  if (implementations.reorder)
    leeway.kind = Leeway::Rounding;
  if (path.ran == RunMode::Device)
    if (llvm::Error error = allowForDevice(source, path.name, lowered, leeway))
      return error;
  Outcome outcome;
  for (auto &[route, results] : routes) {
    implementations.excuse(reference.sets(), findings.accepted, results, path.name, report);
    Outcome own = reference.judge(findings.accepted, results, leeway);
    if (isFinding(own.status))
      own.reason +=
          (route.empty() ? "" : "; that is by the " + route + " route") +
          implementations.describeDoubt() +
          (source.options.extensions.hooks.empty() ? "" : "; a hook may have changed the code");
    outcome.merge(own);
  }
  if (routes.size() > 1)
    report.notes.push_back(
        path.name + ": these routes ran: " + llvm::join(llvm::make_first_range(routes), ", "));
  outcome.merge(timing);
  return outcome;
}

llvm::Error Check::bundle(PathReport &path, BundleContents contents) {
  path.ran = RunMode::Interpreted;
  if (report.estimate)
    contents.estimatedSeconds = latencySeconds(*report.estimate);
  const std::string &folder = source.options.bundleFolder;
  llvm::Error error = allowForDevice(source, path.name, *contents.lowering.last, contents.leeway);
  if (llvm::Error failure = error ? std::move(error) : writeBundle(contents, folder))
    return failure;
  report.outputs.push_back("wrote " + joinPath(folder, "run") +
                           "; the compiled code has not run yet");
  return llvm::Error::success();
}

/// Sets its time beside the estimate, and looks for the op behind a difference.
void Check::explainDevice(PathReport &path, const Target &target) {
  if (path.seconds) {
    std::string line = llvm::formatv("{0}: {1:f9} s {2}", path.name, *path.seconds,
                                     path.ran == RunMode::Device
                                         ? "measured on the device"
                                         : "for the emulation, which says nothing of a device");
    if (report.estimate)
      line += llvm::formatv("; the estimate is {0:f9} s", latencySeconds(*report.estimate));
    report.outputs.push_back(line);
  }
  const std::string &folder = source.options.intermediatesFolder;
  std::optional<size_t> set = path.outcome.inputSet;
  if (folder.empty() || !set || !path.outcome.difference || !isFinding(path.outcome.status))
    return;
  llvm::Error error = locateOnDevice(source, target, reference.sets()[*set].inputs, path.outcome);
  report.notes.push_back(error ? "no intermediate tensor was kept: " +
                                     llvm::toString(std::move(error))
                               : "each op's value on the device is in " + folder);
}

/// Of a pipeline of Lockstep's own that did not end.
llvm::Error Check::checkFailure(PathReport &path, const Lowering &lowering) {
  Problem failure = lowering.failure.value_or(Problem());
  const std::string &pass = lowering.steps[lowering.forms.size()].pass;
  if (failure.kind == ProblemKind::InvalidIr) {
    auto findings = checkLowering(path, lowering, 0, source.options.deadline(0.5));
    if (findings && !isFinding(path.outcome.status))
      blameFailure(report, BlameKind::InvalidIr, path,
                   {source, *source.module, nullptr, &lowering});
    return findings.takeError();
  }
  if (failure.kind == ProblemKind::Internal) {
    CaseFiles files = static_cast<const CaseFiles &>(source);
    files.options.paths = {path.name};
    reportFault(files.name, files.options, pass, report);
  }
  if (failure.kind == ProblemKind::Unsupported && pass == mappingPass && !refusal)
    refusal = failure;
  return llvm::make_error<Problem>(failure);
}

llvm::Error Check::checkMapping(PathReport &path) {
  path.ran = RunMode::Interpreted;
  Deadline deadline = source.options.deadline();
  auto lowering = mapForInterpreter(source, deadline);
  if (!lowering)
    return lowering.takeError();
  if (lowering->failure)
    return checkFailure(path, *lowering);
  if (llvm::Error error = reportUses(source, path.name, *lowering->last, report))
    return error;
  auto findings = checkLowering(path, *lowering, 0, deadline);
  if (findings && !findings->unchecked.empty())
    path.outcome.merge({.status = Status::Inconclusive, .reason = findings->unchecked});
  return findings.takeError();
}

llvm::Error Check::checkTarget(PathReport &path) {
  auto target = targetOf(path.name, source.options);
  if (!target)
    return target.takeError();
  if (!runsElsewhere(source.options))
    if (llvm::Error error = runnerOf(path.name).takeError())
      return error;
  Deadline deadline = source.options.deadline();
  auto lowering = Lowering::run(source, **target, deadline);
  if (!lowering)
    return lowering.takeError();
  if (lowering->failure)
    return checkFailure(path, *lowering);
  mlir::ModuleOp lowered = *lowering->last;
  if (llvm::Error error = reportUses(source, path.name, lowered, report))
    return error;
  auto implementations = Implementations::tryAll(source, **target, lowered, report);
  if (!implementations)
    return implementations.takeError();
  if (const std::optional<Outcome> &finding = implementations->finding) {
    path.outcome = *finding;
    path.steps = skipSteps(*lowering, "an implementation is not its meaning");
    return llvm::Error::success();
  }
  // Interpreting gets half the time, so that the back end is reached even for a big program.
  auto findings = checkLowering(path, *lowering, 0, source.options.deadline(0.5), Effort::Sparing);
  if (!findings || isFinding(path.outcome.status))
    return findings.takeError();

  countGpuTraffic(source, *lowering, reference.sets().front().inputs, report);
  if (findOp(lowered, llvm::IsaPred<dataflow::KernelOp>)) {
    source.announce(path.name, "counting cycles");
    if (llvm::Error error =
            estimateOnBoard(lowered, source.options, deadline).moveInto(report.estimate))
      return error;
    if (llvm::Error error = drawDesign(lowered, source.options, deadline, report))
      return error;
  }
  if (!source.options.bundleFolder.empty()) {
    findings->leeway.kind = implementations->reorder ? Leeway::Rounding : findings->leeway.kind;
    return bundle(path,
                  {source, **target, *lowering, reference, &findings->accepted, findings->leeway});
  }
  auto outcome = checkBackend(path, **target, *lowering, *findings, *implementations, deadline);
  if (!outcome) {
    Problem problem = takeProblem(outcome.takeError());
    outcome = Outcome::of(problem);
    if (!isFinding(outcome->status))
      return llvm::make_error<Problem>(problem);
  }
  // The fault may lie in a pass, and show only on a set that its form was spared.
  if (isFinding(outcome->status) && findings->sparedSets) {
    findings = checkLowering(path, *lowering, 0, source.options.deadline());
    if (!findings || isFinding(path.outcome.status))
      return findings.takeError();
  }
  path.outcome.merge(*outcome);
  if (!llvm::StringRef(path.outcome.reason).contains(findings->unchecked))
    path.outcome.reason += (path.outcome.reason.empty() ? "" : "; ") + findings->unchecked;
  if (runsElsewhere(source.options))
    explainDevice(path, **target);
  if (isFinding(path.outcome.status))
    blame(BlameKind::Backend, path);
  return llvm::Error::success();
}

/// A path that cannot be checked is passed over, with the reason, unless the user named it.
void Check::addPath(llvm::StringRef name, bool named,
                    llvm::function_ref<llvm::Error(PathReport &)> check) {
  PathReport path{.name = name.str()};
  if (llvm::Error error = check(path)) {
    Problem problem = takeProblem(std::move(error));
    path.outcome = Outcome::of(problem);
    Status &status = path.outcome.status;
    if (named && problem.kind == ProblemKind::Limit) {
      status = Status::Inconclusive;
    } else if (status == Status::Error || (named && !isFinding(status))) {
      if (status == Status::Unavailable)
        problem.location = name;
      report.fail(problem);
      status = status == Status::Unavailable ? status : Status::Error;
    }
  }
  report.conclude(path.outcome.status, path.outcome.reason);
  report.paths.push_back(std::move(path));
  if (std::optional<Results> results = std::exchange(sourceResults, std::nullopt))
    reference.restart({*source.module}, *results);
}

llvm::Error Check::run() {
  const Options &options = source.options;
  bool everyPath = options.paths.empty() && !passes.lowering;
  std::vector<std::string> asked = options.paths;
  for (llvm::StringRef name : everyPath ? pathNames() : llvm::ArrayRef<llvm::StringRef>())
    if (name == interpreterPath || options.targetNamed(name))
      asked.push_back(name.str());
  if (llvm::Error error = checkDeclarations(source, asked, report))
    return error;

  if (std::vector<std::string> names = llvm::cantFail(uncheckedFunctions(source)); !names.empty()) {
    Outcome outcome{.status = Status::Inconclusive,
                    .reason =
                        "nothing was checked: the interpreter cannot run '" + names.front() + "'"};
    report.conclude(outcome.status, outcome.reason);
    report.paths.push_back({.name = interpreterPath.str(), .outcome = outcome});
    return llvm::Error::success();
  }

  PathReport interpreter{.name = interpreterPath.str()};
  if (llvm::Error error = checkSource(interpreter))
    return error;
  bool isAsked = everyPath || llvm::is_contained(options.paths, interpreterPath);
  if (isAsked && !options.intrinsics.empty() && !reference.sets().empty() &&
      !isFinding(interpreter.outcome.status)) {
    addPath(interpreterPath, !everyPath, [&](PathReport &path) {
      path.seconds = interpreter.seconds;
      llvm::Error error = checkMapping(path);
      path.outcome.merge(interpreter.outcome);
      return error;
    });
  } else if (isAsked || !source.expected.empty() || reference.sets().empty()) {
    report.conclude(interpreter.outcome.status, interpreter.outcome.reason);
    report.paths.push_back(interpreter);
  }
  if (passes.lowering && (!reference.sets().empty() || faultOf(*passes.lowering)))
    addPath(pipelinePath, /*named=*/true, [&](PathReport &path) { return checkUserPasses(path); });
  if (reference.sets().empty())
    return llvm::Error::success();
  for (llvm::StringRef name : pathNames())
    if (name != interpreterPath && (everyPath || llvm::is_contained(options.paths, name)))
      addPath(name, !everyPath, [&](PathReport &path) { return checkTarget(path); });

  // A path that was not named may pass over a program, but not every path over the declarations.
  if (everyPath && refusal &&
      llvm::all_of(report.intrinsics, std::mem_fn(&IntrinsicReport::isBuiltIn))) {
    report.fail(*refusal);
    for (PathReport &path : report.paths)
      if (path.outcome.reason == report.errors.back())
        path.outcome.status = Status::Error;
    return llvm::Error::success();
  }
  bool compared = !source.expected.empty() || !report.paths.front().steps.empty() ||
                  llvm::any_of(llvm::drop_begin(report.paths), [](const PathReport &path) {
                    return path.outcome.status >= Status::Agree;
                  });
  if (source.signature.outputs.empty()) {
    report.notes.emplace_back("nothing was checked: the entry has no result and no memref "
                              "argument; what it prints is not compared");
    report.conclude(Status::Inconclusive, report.notes.back());
  } else if (everyPath && !compared) {
    report.notes.emplace_back("nothing was checked: there is no expected output, and no path ran");
    report.conclude(Status::Inconclusive, report.notes.back());
  }
  return llvm::Error::success();
}

llvm::Error checkCase(Case &source, UserPasses passes, Report &report) {
  if (llvm::Error error = prepareElsewhere(source))
    return error;
  if (llvm::Error error = adoptCompiledFolder(source))
    return error;
  if (llvm::Error error = checkWaveform(source.options))
    return error;
  if (std::string flags = flagsForDeclarations(source.name);
      !flags.empty() && source.options.intrinsics.empty())
    report.warnings.push_back("this reproducer's finding needs its declarations, which a case "
                              "never loads by itself; if you trust them, add " +
                              flags);
  // The folder may have been edited, and the simulation takes more than the vendor's tools do.
  if (const std::string &folder = source.options.compiledFolder;
      !folder.empty() && source.options.paths.front() == "hls")
    if (llvm::Error error = hardware::checkVendorRules(folder, ProblemKind::BadInput))
      return error;
  return Check(source, passes, report).run();
}

} // namespace lockstep
