#include "golden/judge/Reference.h"

#include "golden/Elements.h"
#include "golden/cases/Inputs.h"
#include "golden/judge/Compare.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using Clock = std::chrono::steady_clock;

namespace lockstep {

llvm::Expected<InputSet> Reference::runSource(StringRef name, std::vector<Tensor> inputs,
                                              const Deadline &deadline) const {
  source.announce("", "interpreting the source on the " + name + " inputs");
  Clock::time_point start = Clock::now();
  InterpreterOptions options = source.interpreterOptions();
  options.deadline = deadline;
  auto outputs = interpret(*source.module, inputs, options);
  if (!outputs)
    return outputs.takeError();
  return InputSet{name.str(), std::move(inputs), std::move(*outputs),
                  std::chrono::duration<double>(Clock::now() - start).count()};
}

static bool isMostlyFinite(ArrayRef<Tensor> outputs) {
  int64_t balance = 0;
  for (const Tensor &output : outputs)
    for (int64_t position = 0, size = output.size(); position < size; ++position)
      balance += !holdsFloats(output) || std::isfinite(floatAt(output, position)) ? 1 : -1;
  return balance >= 0;
}

llvm::Error Reference::addGenerated(std::vector<std::optional<Tensor>> given, int64_t count,
                                    std::vector<std::string> &notes) {
  // Beside a full set of given inputs, generated ones take only its shapes.
  SmallVector<RankedTensorType> types = source.signature.inputs;
  for (size_t position = 0; !inputSets.empty() && position < types.size(); ++position) {
    types[position] = inputSets.front().inputs[position].type();
    given[position].reset();
  }
  auto generator = InputGenerator::create(types, std::move(given), source.options);
  if (!generator)
    return generator.takeError();

  std::optional<Problem> firstProblem;
  std::vector<std::string> dropped;
  size_t wanted = inputSets.size() + count;
  Deadline end = source.options.deadline();
  for (unsigned candidate = 0;
       inputSets.size() < wanted && candidate < count * InputGenerator::distributions;
       ++candidate) {
    std::string name = InputGenerator::describe(candidate).str();
    if (unsigned round = candidate / InputGenerator::distributions)
      name += "-" + std::to_string(round + 1);
    // Random values may be trip counts, so a set that takes far longer than the first is dropped.
    Deadline deadline = end;
    if (!inputSets.empty())
      deadline = Clock::now() + std::chrono::seconds(5 + std::lround(10 * inputSets[0].seconds));
    auto set = runSource(name, generator->generate(candidate), std::min(deadline, end));
    if (set && isMostlyFinite(set->outputs)) {
      inputSets.push_back(std::move(*set));
      continue;
    }
    Problem problem = takeProblem(
        set ? makeProblem(ProblemKind::Limit, "most results are not finite") : set.takeError());
    if (!isFinding(Outcome::of(problem).status) && problem.kind != ProblemKind::Limit &&
        (inputSets.empty() || problem.kind == ProblemKind::Internal))
      return llvm::make_error<Problem>(problem);
    dropped.push_back(name);
    firstProblem = firstProblem.value_or(problem);
  }

  if (!firstProblem)
    return llvm::Error::success();
  if (inputSets.empty()) {
    notes.emplace_back("nothing was checked: no generated set of inputs was usable; give inputs, "
                       "or steer them with --range and --shape");
    return llvm::make_error<Problem>(*firstProblem);
  }
  notes.push_back("dropped the " + llvm::join(dropped, ", ") +
                  " inputs: " + Outcome::of(*firstProblem).reason);
  return llvm::Error::success();
}

llvm::Error Reference::establish(int64_t generated, std::vector<std::string> &notes) {
  auto given = source.readInputs();
  if (!given)
    return given.takeError();
  std::vector<Tensor> inputs;
  if (source.inputs.size() < given->size())
    return addGenerated(std::move(*given), std::max<int64_t>(generated, 1), notes);

  for (std::optional<Tensor> &input : *given)
    inputs.push_back(std::move(input).value_or(Tensor()));
  auto set = runSource("given", std::move(inputs), source.options.deadline());
  if (!set)
    return set.takeError();
  inputSets.push_back(std::move(*set));
  return addGenerated(std::move(*given), source.inputs.empty() ? 0 : generated, notes);
}

std::string Reference::restart(Form form, const Results &results) {
  program = std::move(form);
  for (auto [set, outputs] : llvm::zip(inputSets, results))
    set.outputs = outputs;
  bounds.clear();
  return {};
}

void Reference::describeSource(Report &report) {}

Results Reference::results() const {
  Results all;
  for (const InputSet &set : inputSets)
    all.push_back(set.outputs);
  return all;
}

const Reference::Bounds &Reference::boundsOn(size_t set) {
  auto [entry, isNew] = bounds.try_emplace(set);
  if (isNew) {
    source.announce("", "deriving the rounding bound on the " + inputSets[set].name + " inputs");
    auto derived = deriveBounds(
        *source.module, inputSets[set].inputs,
        {.entry = source.options.entry.value_or(""), .deadline = source.options.deadline()});
    if (derived)
      entry->second.outputs = std::move(*derived);
    else
      entry->second.obstacle = llvm::toString(derived.takeError());
  }
  return entry->second;
}

/// Whether any op makes a float. If none does, nothing can round.
static bool makesFloats(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        bool found = llvm::any_of(op->getResultTypes(), [](Type type) {
          return isa<FloatType>(getElementTypeOrSelf(type));
        });
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

Outcome Reference::judge(size_t set, size_t output, const Tensor &accepted, const Tensor &actual,
                         const Leeway &leeway) {
  Outcome outcome = compareExactly(output, accepted, actual);
  if (leeway.kind != Leeway::None && outcome.difference && makesFloats(*source.module)) {
    const Bounds &derived = boundsOn(set);
    if (!derived.obstacle.empty()) {
      outcome.status = Status::Inconclusive;
      outcome.reason += "; no rounding bound can be derived: " + derived.obstacle;
    } else if (holdsFloats(actual)) {
      outcome = compareWithinBound(output, accepted, actual,
                                   leeway.kind == Leeway::Stored ? accepted : actual,
                                   inputSets[set].outputs[output], derived.outputs[output]);
      // The first set has to be conclusive. The others are there to find more faults.
      if (outcome.status == Status::Inconclusive && set != 0)
        outcome = {.exact = false};
    }
  }
  if (outcome.status != Status::Agree)
    outcome.inputSet = set;
  return outcome;
}

Outcome Reference::judge(const Results &accepted, const Results &actual, const Leeway &leeway) {
  Outcome outcome;
  for (size_t set = 0; set < actual.size() && !isFinding(outcome.status); ++set) {
    if (actual[set].size() != accepted[set].size())
      return {.status = Status::Disagree,
              .exact = false,
              .reason = llvm::formatv("expected {0} outputs, found {1}", accepted[set].size(),
                                      actual[set].size()),
              .inputSet = set};
    for (size_t output = 0; output < actual[set].size(); ++output)
      outcome.merge(judge(set, output, accepted[set][output], actual[set][output], leeway));
  }
  return outcome;
}

} // namespace lockstep
