#include "golden/judge/StepCheck.h"

#include "golden/locate/Locate.h"

using namespace mlir;
using Clock = std::chrono::steady_clock;

namespace lockstep {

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

/// Bufferizing turns tensor arguments into memrefs, which then count as outputs. Gives the position
/// of each of the source's outputs among those of `lowered`.
static llvm::Expected<SmallVector<size_t>> locateOutputs(const Case &source, ModuleOp lowered) {
  auto refuse = [] {
    return makeProblem(ProblemKind::Unsupported, "the entry's signature has changed");
  };
  auto entry = findEntry(lowered, source.options.entry.value_or(""));
  auto signature = entry ? signatureOf(*entry) : entry.takeError();
  if (!signature)
    return makeProblem(ProblemKind::Unsupported, llvm::toString(signature.takeError()));
  const Signature &original = source.signature;
  size_t results = original.outputs.size() - original.updatedInputs.size();
  if (signature->inputs != original.inputs ||
      signature->outputs.size() - signature->updatedInputs.size() != results)
    return refuse();

  auto positions = llvm::to_vector(llvm::seq(results));
  for (unsigned input : original.updatedInputs) {
    const auto *found = llvm::find(signature->updatedInputs, input);
    if (found == signature->updatedInputs.end())
      return refuse();
    positions.push_back(results + (found - signature->updatedInputs.begin()));
  }
  return positions;
}

namespace {

class StepChecker {
public:
  StepChecker(const Case &source, Reference &reference, const Lowering &lowering, StringRef path,
              const Deadline &deadline)
      : source(source), reference(reference), lowering(lowering), path(path), deadline(deadline) {}

  llvm::Expected<StepFindings> run();

private:
  Leeway leewayUpTo(size_t end) const;
  Form formAfter(size_t steps) const;
  llvm::Expected<Results> interpretAfter(size_t step, size_t &set) const;
  Status compareAfter(size_t step);
  size_t bisect(ArrayRef<size_t> suspects);
  std::string describeSkipped(size_t step) const;
  void chargeTo(size_t guilty);

  const Case &source;
  Reference &reference;
  const Lowering &lowering;
  StringRef path;
  Deadline deadline;

  StepFindings findings;
  size_t acceptedSteps = 0; ///< How many steps had run when `findings.accepted` was taken.
  std::optional<Problem> fault;
};

} // namespace

/// What the steps from the accepted form up to `end` may change.
Leeway StepChecker::leewayUpTo(size_t end) const {
  bool mayRound = llvm::any_of(llvm::seq(acceptedSteps, end), [&](size_t step) {
    return lowering.forms[step] &&
           (lowering.steps[step].kind != PassKind::Exact ||
            countLooseOps(*lowering.forms[step]) < countLooseOps(lowering.before(step, source)));
  });
  return mayRound ? Leeway::Rounding : Leeway::None;
}

/// The IR once `steps` steps have run.
Form StepChecker::formAfter(size_t steps) const {
  ModuleOp module = lowering.before(steps, source);
  return {module,
          [&source = source,
           module](ModuleOp variant, ArrayRef<Tensor> inputs,
                   const InterpreterOptions &options) -> llvm::Expected<std::vector<Tensor>> {
            auto positions = locateOutputs(source, module);
            auto all = positions ? interpret(variant, inputs, options) : positions.takeError();
            if (!all)
              return all;
            std::vector<Tensor> outputs;
            for (size_t position : *positions)
              outputs.push_back(std::move((*all)[position]));
            return outputs;
          }};
}

/// On failure, `set` is the input set that failed.
llvm::Expected<Results> StepChecker::interpretAfter(size_t step, size_t &set) const {
  Form form = formAfter(step + 1);
  Results results(reference.sets().size());
  for (set = 0; set < results.size(); ++set) {
    InterpreterOptions options = source.interpreterOptions();
    options.seed += set;
    options.deadline = deadline;
    if (llvm::Error error =
            form.run(form.module, reference.sets()[set].inputs, options).moveInto(results[set]))
      return error;
  }
  return results;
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
    outcome = Outcome::of(problem);
    outcome.inputSet = set;
    if (outcome.status == Status::Error)
      fault = problem;
    return outcome.status;
  }
  Leeway leeway = leewayUpTo(step + 1);
  leeway.before = formAfter(acceptedSteps);
  leeway.after = formAfter(step + 1);
  outcome = reference.judge(findings.accepted, *results, leeway);
  if (!isFinding(outcome.status)) {
    findings.outcome.merge(outcome);
    findings.accepted = std::move(*results);
    acceptedSteps = step + 1;
  }
  return outcome.status;
}

/// The last of `suspects` is known to be wrong. Gives the first that is.
size_t StepChecker::bisect(ArrayRef<size_t> suspects) {
  std::vector<size_t> open = suspects;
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
  if (outcome.difference && outcome.inputSet)
    locateDifference(formAfter(acceptedSteps), formAfter(guilty + 1),
                     reference.sets()[*outcome.inputSet].inputs, source.interpreterOptions(),
                     outcome);
  // Earlier steps that could not be interpreted are not cleared.
  for (size_t step = acceptedSteps; step < guilty; ++step)
    if (lowering.forms[step])
      outcome.reason += "; '" + lowering.steps[step].pass + "' before it could not be checked";
  findings.outcome = outcome;
  for (size_t step = guilty + 1; step < lowering.forms.size(); ++step)
    if (lowering.forms[step])
      findings.steps[step].outcome = {.status = Status::Skipped,
                                      .reason = "an earlier pass went wrong"};
}

llvm::Expected<StepFindings> StepChecker::run() {
  findings.accepted = reference.results();
  std::vector<size_t> changed;
  for (auto [step, form] : llvm::enumerate(lowering.forms)) {
    Outcome outcome{.status = Status::Unchanged};
    if (form) {
      outcome = {.status = Status::Skipped, .reason = "compared together with a later pass"};
      changed.push_back(step);
    }
    findings.steps.push_back({lowering.steps[step].pass, outcome});
  }

  std::chrono::duration<double> cost(0);
  for (const InputSet &set : reference.sets())
    cost += std::chrono::duration<double>(set.seconds);
  bool everyPass = source.options.everyPass.value_or(false);
  std::vector<size_t> suspects;
  for (auto [position, step] : llvm::enumerate(changed)) {
    suspects.push_back(step);
    bool endsPhase = step == changed.back() ||
                     lowering.steps[changed[position + 1]].phase != lowering.steps[step].phase;
    if (!endsPhase && cost.count() > source.options.cheapSeconds && !everyPass)
      continue;
    Clock::time_point start = Clock::now();
    Status status = compareAfter(step);
    cost = Clock::now() - start;
    if (isFinding(status))
      findings.guilty = bisect(suspects);
    if (fault)
      return llvm::make_error<Problem>(*fault);
    if (findings.guilty)
      break;
    if (acceptedSteps > step)
      suspects.clear();
    else if (everyPass)
      findings.outcome.merge({.status = Status::Inconclusive, .reason = describeSkipped(step)});
  }

  if (findings.guilty) {
    chargeTo(*findings.guilty);
  } else if (!suspects.empty()) {
    findings.unchecked = describeSkipped(suspects.back());
    findings.leeway = leewayUpTo(lowering.forms.size());
  }
  return std::move(findings);
}

llvm::Expected<StepFindings> checkSteps(const Case &source, Reference &reference,
                                        const Lowering &lowering, StringRef path,
                                        const Deadline &deadline) {
  return StepChecker(source, reference, lowering, path, deadline).run();
}

} // namespace lockstep
