#include "golden/judge/StepCheck.h"

#include "compiler/Rewriting.h"
#include "golden/Elements.h"
#include "golden/locate/Locate.h"
#include "golden/passes/Convention.h"

using namespace mlir;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

namespace lockstep {

/// Lowering adds address arithmetic and copies. A form that needs more than this does not end.
static constexpr int64_t mostStepGrowth = 1000;
static constexpr int64_t spareSteps = 200'000'000;

/// Structured ops run as long rows, and loops an op at a time.
static bool hasLoops(ModuleOp module) {
  return findOp(module, llvm::IsaPred<LoopLikeOpInterface, BranchOpInterface>) != nullptr;
}

/// The ops whose result MLIR leaves open: math functions, and whatever has fast-math flags.
static int64_t countLooseOps(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) {
    auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
    if (!flags)
      return;
    bool isFunction = isa<math::MathDialect>(op->getDialect()) &&
                      !isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp, math::FmaOp,
                           math::RoundEvenOp, math::RoundOp, math::SqrtOp, math::TruncOp>(op);
    arith::FastMathFlagsAttr fast = flags.getFastMathFlagsAttr();
    count += isFunction || (fast && fast.getValue() != arith::FastMathFlags::none) ? 1 : 0;
  });
  return count;
}

std::vector<StepReport> skipSteps(const Lowering &lowering, StringRef reason) {
  std::vector<StepReport> reports;
  for (size_t step : llvm::seq(lowering.forms.size()))
    reports.push_back(
        {lowering.steps[step].pass, lowering.changed(step)
                                        ? Outcome{.status = Status::Skipped, .reason = reason.str()}
                                        : Outcome{.status = Status::Unchanged}});
  return reports;
}

std::string listSteps(const Lowering &lowering, ArrayRef<size_t> steps) {
  constexpr size_t shown = 5;
  std::vector<std::string> names;
  for (size_t step : steps)
    names.push_back(llvm::formatv("'{0}' (step {1})", lowering.steps[step].pass, step));
  if (names.size() <= shown + 1)
    return llvm::join(names, ", ");
  return llvm::formatv("{0} and {1} more, up to {2}",
                       llvm::join(ArrayRef(names).take_front(shown), ", "), names.size() - shown,
                       names.back());
}

/// Every form counts, even one that will not be run: each shows one change of the signature.
RunnableForms runnableForms(const Case &source, const Lowering &lowering, size_t start,
                            ArrayRef<InputSet> sets) {
  RunnableForms forms;
  StringRef name = *source.options.entry;
  Convention convention = Convention::of(llvm::cantFail(findEntry(*source.module, name)));
  for (size_t step : llvm::seq(start, lowering.forms.size())) {
    if (auto unread = lowering.unread.find(step); unread != lowering.unread.end())
      forms[step] = unread->second.why;
    ModuleOp module = *lowering.forms[step];
    if (!module)
      continue;
    auto entry = llvm::expectedToOptional(findEntry(module, name));
    auto next = entry ? convention.follow(*entry)
                      : makeProblem(ProblemKind::Unsupported, "it has no function '" + name + "'");
    if (next) {
      convention = std::move(*next);
      forms[step] = convention.formOf(module, sets);
    } else {
      forms[step] = takeProblem(next.takeError());
    }
  }
  return forms;
}

namespace {

class StepChecker {
public:
  StepChecker(const Case &source, Reference &reference, const Lowering &lowering, size_t start,
              StringRef path, const Deadline &deadline, Effort effort)
      : source(source), reference(reference), lowering(lowering), start(start), path(path),
        deadline(deadline), effort(effort), acceptedSteps(start), acceptedForm{*source.module} {}

  llvm::Expected<StepFindings> run();

private:
  bool quantizes(size_t step) const { return lowering.steps[step].kind == PassKind::Quantizes; }
  /// Whether the step has to be compared by itself, so that it covers for no other.
  bool standsAlone(size_t step) const { return quantizes(step) || lowering.doubts.contains(step); }
  Leeway leewayUpTo(size_t end) const;
  bool maySpare(size_t step) const;
  llvm::Expected<Results> interpretAfter(size_t step, size_t &set);
  Outcome restartAt(size_t step, const Results &results);
  std::string passOverSpecialSets(size_t step, const Results &results);
  Status compareAfter(size_t step);
  size_t bisect(ArrayRef<size_t> suspects);
  std::string describeSkipped(size_t step) const;
  bool isExcused(size_t step, Outcome &outcome) const;
  void chargeTo(size_t guilty);
  void listBridges();

  const Case &source;
  Reference &reference;
  const Lowering &lowering;
  size_t start;
  StringRef path;
  Deadline deadline;
  Effort effort;

  RunnableForms forms;
  StepFindings findings;
  size_t acceptedSteps; ///< How many steps had run when `findings.accepted` was taken.
  Form acceptedForm;
  std::vector<size_t> bridged;
  std::optional<Problem> fault;
};

} // namespace

/// What the steps from the accepted form up to `end` may change.
Leeway StepChecker::leewayUpTo(size_t end) const {
  bool mayRound = llvm::any_of(lowering.changedSteps(acceptedSteps, end), [&](size_t step) {
    return lowering.steps[step].kind != PassKind::Exact ||
           countLooseOps(lowering.before(step + 1)) < countLooseOps(lowering.before(step));
  });
  Leeway leeway(mayRound ? Leeway::Rounding : Leeway::None);
  for (size_t step : lowering.changedSteps(acceptedSteps, end))
    leeway.spreads |= lowering.steps[step].needsFiniteValues;
  for (size_t step : lowering.changedSteps(start, end))
    leeway.ulps = std::max(leeway.ulps, lowering.steps[step].ulps);
  return leeway;
}

/// Whether the form is slow, and has to give the accepted results bit for bit. The back end has to
/// as well, so its runs can stand in for most of the form's.
bool StepChecker::maySpare(size_t step) const {
  return effort == Effort::Sparing && !source.options.everyPass.value_or(false) &&
         reference.sets().front().isBig() && lowering.forms[step] &&
         leewayUpTo(step + 1).kind == Leeway::None && hasLoops(*lowering.forms[step]);
}

/// On failure, `set` is the input set that failed.
llvm::Expected<Results> StepChecker::interpretAfter(size_t step, size_t &set) {
  const auto *form = std::get_if<Form>(&forms.at(step));
  if (!form)
    return llvm::make_error<Problem>(std::get<Problem>(forms.at(step)));
  Results results = findings.accepted;
  size_t sets = maySpare(step) ? 1 : results.size();
  findings.sparedSets |= sets < results.size();
  for (set = 0; set < sets; ++set) {
    InterpreterOptions options = source.interpreterOptions();
    options.seed += set;
    options.deadline = deadline;
    const InputSet &inputs = reference.sets()[set];
    bool mayNotEnd = path == pipelinePath && !options.maxSteps;
    if (mayNotEnd)
      options.maxSteps = spareSteps + (mostStepGrowth * inputs.steps);
    int64_t steps = 0;
    options.steps = &steps;
    llvm::Error error = form->run(form->module, inputs.inputs, options).moveInto(results[set]);
    if (error && mayNotEnd && steps >= *options.maxSteps)
      return makeProblem(ProblemKind::Crash,
                         llvm::formatv("the program no longer ends: it is still running after {0} "
                                       "steps, where the source takes {1}",
                                       *options.maxSteps, inputs.steps),
                         takeProblem(std::move(error)).location);
    if (error)
      return error;
  }
  return results;
}

/// A step since the accepted form has made a new program, which `step` is the first to show.
Outcome StepChecker::restartAt(size_t step, const Results &results) {
  std::string drift = reference.restart(std::get<Form>(forms.at(step)), results);
  std::vector<size_t> steps = lowering.changedSteps(acceptedSteps, step + 1);
  findings.notes.push_back(llvm::formatv("checking restarts after {0}, since {1} quantizes: {2}",
                                         listSteps(lowering, steps),
                                         steps.size() == 1 ? "it" : "one of them", drift));
  findings.outcome.exact = false;
  findings.restarted = true;
  return {.status = Status::Skipped, .exact = false, .reason = "checking restarts here: " + drift};
}

/// Whether `outcome` is a finding on which there is a doubt. Its reason then says which.
bool StepChecker::isExcused(size_t step, Outcome &outcome) const {
  auto doubt = lowering.doubts.lower_bound(acceptedSteps);
  if (!isFinding(outcome.status) || doubt == lowering.doubts.end() || doubt->first > step)
    return false;
  outcome.reason += "; but " + doubt->second;
  return true;
}

/// After a step that needs finite values, a set with others is held to that step's own results.
/// Gives why that leaves the step in doubt, if it does.
std::string StepChecker::passOverSpecialSets(size_t step, const Results &results) {
  std::vector<size_t> steps = lowering.changedSteps(acceptedSteps, step + 1);
  llvm::erase_if(steps, [&](size_t each) { return !lowering.steps[each].needsFiniteValues; });
  auto isSpecial = [](const Tensor &tensor) {
    return holdsFloats(tensor) &&
           !llvm::all_of(numbersOf(tensor), [](double x) { return std::isfinite(x); });
  };
  size_t compared = results.size();
  bool spoilsGiven = false;
  for (auto [set, accepted, found] : llvm::zip(reference.sets(), findings.accepted, results)) {
    if (steps.empty() ||
        (set.name != nameOf(Probe::Special) &&
         llvm::none_of(llvm::concat<const Tensor>(set.inputs, set.outputs), isSpecial)))
      continue;
    --compared;
    spoilsGiven |= set.name == "given" &&
                   llvm::count_if(found, isSpecial) > llvm::count_if(accepted, isSpecial);
    accepted = found;
    findings.notes.push_back(listSteps(lowering, steps) + " was not compared on the " + set.name +
                             " inputs, since it needs finite values");
  }
  if (!spoilsGiven && compared > 0)
    return {};
  return listSteps(lowering, steps) +
         (spoilsGiven
              ? " spreads an infinity or a NaN of the given inputs to an output that had none"
              : " needs finite values, and every set of inputs has others") +
         "; --no-winograd leaves it out";
}

/// Records the step's outcome, and accepts its results unless they are wrong.
Status StepChecker::compareAfter(size_t step) {
  source.announce(path, llvm::formatv("interpreting after '{0}', pass {1} of {2}",
                                      lowering.steps[step].pass, step + 1, lowering.steps.size()));
  Outcome &outcome = findings.steps[step].outcome;
  size_t set = 0;
  auto results = interpretAfter(step, set);
  if (!results) {
    Problem problem = takeProblem(results.takeError());
    // The inputs suited the source, so it is this form that cannot take them.
    if (problem.kind == ProblemKind::BadInput)
      problem.kind = ProblemKind::Unsupported;
    outcome = Outcome::of(problem);
    outcome.inputSet = set;
    if (isExcused(step, outcome))
      outcome.status = Status::Skipped;
    if (outcome.status == Status::Error)
      fault = problem;
    else if (outcome.status == Status::Skipped)
      bridged.push_back(step);
    return outcome.status;
  }

  const Form &form = std::get<Form>(forms.at(step));
  if (llvm::any_of(lowering.changedSteps(acceptedSteps, step + 1),
                   [&](size_t s) { return quantizes(s); })) {
    outcome = restartAt(step, *results);
  } else {
    Leeway leeway = leewayUpTo(step + 1);
    leeway.before = acceptedForm;
    leeway.after = form;
    std::string doubt = passOverSpecialSets(step, *results);
    outcome = reference.judge(findings.accepted, *results, leeway);
    // Later steps are then held to this form's rounding, which is no longer the source's.
    if (leeway.spreads && outcome.status == Status::Agree && !outcome.reason.empty()) {
      reference.restart(form, *results);
      findings.restarted = true;
    }
    if (!doubt.empty())
      outcome.merge({.status = Status::Inconclusive, .reason = doubt});
  }
  if (isExcused(step, outcome)) {
    outcome.status = Status::Inconclusive;
    reference.restart(form, *results);
    findings.restarted = true;
  }
  if (isFinding(outcome.status))
    return outcome.status;
  Outcome named = outcome;
  if (named.status == Status::Inconclusive)
    named.reason.insert(0, "after '" + lowering.steps[step].pass + "': ");
  findings.outcome.merge(named);
  findings.accepted = std::move(*results);
  acceptedSteps = step + 1;
  acceptedForm = form;
  return outcome.status;
}

/// The last of `suspects` is known to be wrong. Gives the first that is.
size_t StepChecker::bisect(ArrayRef<size_t> suspects) {
  std::vector<size_t> open;
  llvm::copy_if(suspects, std::back_inserter(open),
                [&](size_t step) { return !llvm::is_contained(bridged, step); });
  while (open.size() > 1) {
    auto middle = open.begin() + ((std::ssize(open) - 1) / 2);
    Status status = compareAfter(*middle);
    if (isFinding(status))
      open.erase(middle + 1, open.end());
    else if (acceptedSteps > *middle)
      open.erase(open.begin(), middle + 1);
    else
      open.erase(middle);
  }
  return open.front();
}

std::string StepChecker::describeSkipped(size_t step) const {
  return "the IR after '" + lowering.steps[step].pass +
         "' was not interpreted: " + findings.steps[step].outcome.reason;
}

void StepChecker::chargeTo(size_t guilty) {
  Outcome &outcome = findings.steps[guilty].outcome;
  findings.suspects = lowering.changedSteps(acceptedSteps, guilty + 1);
  if (outcome.difference && outcome.inputSet)
    locateDifference(acceptedForm, std::get<Form>(forms.at(guilty)),
                     reference.sets()[*outcome.inputSet].inputs, source.interpreterOptions(),
                     outcome);
  findings.outcome = outcome;
  for (size_t step : lowering.changedSteps(guilty + 1, lowering.forms.size()))
    findings.steps[step].outcome = {.status = Status::Skipped,
                                    .reason = "the results differ after an earlier pass"};
  llvm::erase_if(bridged, [&](size_t step) { return step > guilty; });
}

/// Steps that stumble on one op share a note.
void StepChecker::listBridges() {
  llvm::sort(bridged);
  llvm::MapVector<StringRef, std::vector<size_t>> byCause;
  for (size_t step : bridged) {
    const Outcome &outcome = findings.steps[step].outcome;
    byCause[StringRef(outcome.reason).drop_front(outcome.location.size())].push_back(step);
  }
  for (const std::vector<size_t> &steps : llvm::make_second_range(byCause))
    findings.notes.push_back("not interpreted after " + listSteps(lowering, steps) + ": " +
                             findings.steps[steps.front()].outcome.reason);
}

llvm::Expected<StepFindings> StepChecker::run() {
  findings.accepted = reference.results();
  findings.steps = skipSteps(lowering, "compared together with a later pass");
  for (size_t step : lowering.changedSteps(0, start))
    findings.steps[step].outcome.reason = "there is no earlier form to compare with";
  forms = runnableForms(source, lowering, start, reference.sets());

  std::chrono::duration<double> cost(0);
  for (const InputSet &set : reference.sets())
    cost += std::chrono::duration<double>(set.seconds);
  bool everyPass = source.options.everyPass.value_or(false);
  std::vector<size_t> changed = lowering.changedSteps(start, lowering.forms.size());
  std::vector<size_t> suspects;
  std::optional<size_t> guilty;
  for (auto [position, step] : llvm::enumerate(changed)) {
    suspects.push_back(step);
    bool isDue = everyPass || (cost.count() <= source.options.cheapSeconds && !maySpare(step)) ||
                 step == changed.back() || standsAlone(step) ||
                 standsAlone(changed[position + 1]) ||
                 (lowering.steps[changed[position + 1]].phase != lowering.steps[step].phase &&
                  !maySpare(step));
    if (!isDue)
      continue;
    // If a phase ends in a form that cannot be interpreted, the latest that can stands in for it.
    for (size_t end = suspects.size(); end > 0 && !guilty && !fault; --end) {
      if (llvm::is_contained(bridged, suspects[end - 1]))
        continue;
      Clock::time_point begin = Clock::now();
      Status status = compareAfter(suspects[end - 1]);
      cost = std::max<decltype(cost)>(Clock::now() - begin, status == Status::Skipped ? cost : 0s);
      if (isFinding(status))
        guilty = bisect(ArrayRef(suspects).take_front(end));
      if (acceptedSteps > suspects[end - 1])
        break;
    }
    if (fault)
      return llvm::make_error<Problem>(*fault);
    if (guilty)
      break;
    llvm::erase_if(suspects, [&](size_t suspect) { return suspect < acceptedSteps; });
    if (everyPass && !suspects.empty())
      findings.outcome.merge({.status = Status::Inconclusive, .reason = describeSkipped(step)});
  }

  if (guilty) {
    chargeTo(*guilty);
  } else {
    findings.leeway = leewayUpTo(lowering.forms.size());
    if (!suspects.empty())
      findings.unchecked = describeSkipped(suspects.back());
  }
  listBridges();
  if (findings.sparedSets && !guilty)
    findings.notes.push_back("forms with loops were interpreted on the " +
                             reference.sets().front().name +
                             " inputs alone, since the program is big; the back end ran on all");
  return std::move(findings);
}

llvm::Expected<StepFindings> checkSteps(const Case &source, Reference &reference,
                                        const Lowering &lowering, size_t start, StringRef path,
                                        const Deadline &deadline, Effort effort) {
  return StepChecker(source, reference, lowering, start, path, deadline, effort).run();
}

} // namespace lockstep
