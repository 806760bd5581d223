#include "golden/judge/Reference.h"

#include "golden/Elements.h"
#include "golden/cases/Inputs.h"
#include "golden/judge/Compare.h"
#include "golden/rounding/Precision.h"

using namespace mlir;
using Clock = std::chrono::steady_clock;

namespace lockstep {

llvm::Expected<InputSet> Reference::runSource(StringRef name, std::vector<Tensor> inputs,
                                              InterpreterOptions options) const {
  source.announce("", "interpreting the source on the " + name + " inputs");
  Clock::time_point start = Clock::now();
  int64_t steps = 0;
  options.steps = &steps;
  auto outputs = interpret(*source.module, inputs, options);
  if (!outputs)
    return outputs.takeError();
  return InputSet{name.str(), std::move(inputs), std::move(*outputs),
                  std::chrono::duration<double>(Clock::now() - start).count(), steps};
}

static bool isMostlyFinite(ArrayRef<Tensor> outputs) {
  int64_t balance = 0;
  for (const Tensor &output : outputs)
    for (int64_t position = 0, size = output.size(); position < size; ++position)
      balance += !holdsFloats(output) || std::isfinite(floatAt(output, position)) ? 1 : -1;
  return balance >= 0;
}

static std::string nameOfCandidate(unsigned candidate) {
  unsigned round = candidate / InputGenerator::distributions;
  return InputGenerator::describe(candidate).str() +
         (round > 0 ? "-" + std::to_string(round + 1) : "");
}

llvm::Error Reference::addGenerated(std::vector<std::optional<Tensor>> given, int64_t count,
                                    std::vector<std::string> &notes) {
  // Beside a full set of given inputs, generated ones take only its shapes, unless sizes may vary.
  SmallVector<RankedTensorType> types = source.signature.inputs;
  auto sizes = RunTimeSizes::of(llvm::cantFail(findEntry(*source.module, *source.options.entry)));
  if (!sizes)
    return sizes.takeError();
  for (size_t position = 0; !inputSets.empty() && position < types.size(); ++position) {
    if (sizes->sizes.empty())
      types[position] = inputSets.front().inputs[position].type();
    given[position].reset();
  }
  if (llvm::Error error =
          InputGenerator::create(types, std::move(given), source.options, *source.module)
              .moveInto(generator))
    return error;

  std::optional<Problem> firstProblem;
  std::vector<std::string> dropped;
  size_t wanted = inputSets.size() + count;
  Deadline end = source.options.deadline();
  for (unsigned candidate = 0;
       inputSets.size() < wanted && candidate < count * InputGenerator::distributions;
       ++candidate) {
    if (inputSets.empty() && candidate == InputGenerator::distributions)
      break;
    if (!source.options.sets && inputSets.size() >= 2 && inputSets.front().isBig())
      break;
    // A big program has room for one generated set, and sparse integers test a mapping best.
    if (!source.options.sets && !source.options.intrinsics.empty() && candidate == 0 &&
        !inputSets.empty() && inputSets.front().isBig())
      continue;
    std::string name = nameOfCandidate(candidate);
    // Random values may be trip counts, so a set that takes far longer than the first is dropped.
    Deadline deadline = end;
    if (!inputSets.empty())
      deadline = Clock::now() + std::chrono::seconds(5 + std::lround(10 * inputSets[0].seconds));
    InterpreterOptions options = source.interpreterOptions();
    options.deadline = std::min(deadline, end);
    auto set = runSource(name, generator->generate(candidate), options);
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
    // No choice of values fills a tensor or ends a race.
    bool isStructural =
        firstProblem->kind == ProblemKind::Race ||
        llvm::is_contained<StringRef>(
            {"tensor.empty", "memref.alloc", "memref.alloca", "bufferization.alloc_tensor"},
            StringRef(firstProblem->op));
    notes.push_back(std::string("nothing was checked: ") +
                    (isStructural ? "the source goes wrong on every set of inputs"
                                  : "no generated set of inputs was usable; give inputs, or steer "
                                    "them with --range and --shape"));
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
  auto set = runSource(givenName, std::move(inputs), source.interpreterOptions());
  if (!set)
    return set.takeError();
  inputSets.push_back(std::move(*set));
  return addGenerated(std::move(*given), source.inputs.empty() ? 0 : generated, notes);
}

llvm::Error Reference::establish(std::vector<std::string> &notes) {
  bool allGiven = source.inputs.size() == source.signature.inputs.size();
  return establish(source.options.sets.value_or(allGiven ? 2 : 3), notes);
}

llvm::Error Reference::adopt(std::vector<InputSet> sets) {
  for (InputSet &given : sets) {
    auto set = runSource(given.name, std::move(given.inputs), source.interpreterOptions());
    if (!set)
      return set.takeError();
    inputSets.push_back(std::move(*set));
  }
  return llvm::Error::success();
}

void Reference::addSetsIfSmall() {
  constexpr int64_t mostSteps = 2'000'000;
  constexpr unsigned round = InputGenerator::distributions;
  constexpr int64_t mostBytes = 1 << 28;
  if (!generator || source.signature.inputs.empty() || inputSets.front().steps > mostSteps)
    return;
  auto add = [&](StringRef name, std::vector<Tensor> inputs) {
    if (llvm::any_of(inputSets, [&](const InputSet &set) { return set.name == name; }))
      return;
    // Steps are counted, not seconds, so every machine takes the same sets.
    InterpreterOptions options = source.interpreterOptions();
    options.maxSteps = std::min(options.maxSteps.value_or(mostSteps), mostSteps);
    options.maxMemory = std::min(options.maxMemory.value_or(mostBytes), mostBytes);
    auto set = llvm::expectedToOptional(runSource(name, std::move(inputs), options));
    if (set && (name == nameOf(Probe::Special) || isMostlyFinite(set->outputs)))
      inputSets.push_back(std::move(*set));
  };
  for (unsigned candidate : {2U, 3U, round, round + 2})
    add(nameOfCandidate(candidate), generator->generate(candidate));
  for (Probe probe : allProbes)
    if (std::optional<std::vector<Tensor>> inputs = generator->generate(probe, *source.module))
      add(nameOf(probe), std::move(*inputs));
}

std::string Reference::restart(Form form, const Results &results) {
  std::vector<std::string> drifts;
  for (auto [output, old, now] : llvm::enumerate(inputSets.front().outputs, results.front())) {
    if (old.shape() != now.shape())
      continue;
    std::vector<double> values = numbersOf(old);
    std::vector<double> distances = numbersOf(now);
    for (auto [distance, value] : llvm::zip(distances, values))
      distance = distanceBetween(distance, value);
    if (!distances.empty())
      drifts.push_back(llvm::formatv(
          "output {0} drifted by {1:e2} on average and {2:e2} at most, on values of about {3:e2}",
          output, typicalMagnitude(distances), *llvm::max_element(distances),
          typicalMagnitude(values)));
  }
  program = std::move(form);
  for (auto [set, outputs] : llvm::zip(inputSets, results))
    set.outputs = outputs;
  judges.clear();
  return llvm::join(drifts, "; ");
}

void findOverflows(const Case &source, ArrayRef<Tensor> inputs, Report &report) {
  if (!source.options.showOverflows)
    return;
  source.announce("", "looking for overflows");
  InterpreterOptions options = source.interpreterOptions();
  options.overflows = &report.overflows.emplace();
  if (llvm::Error error = interpret(*source.module, inputs, options).takeError())
    report.notes.push_back("the search for overflows ended early: " +
                           llvm::toString(std::move(error)));
}

void Reference::describeSource(Report &report) {
  const InputSet &first = inputSets.front();
  report.hasExpectedOutputs = !source.expected.empty();
  findOverflows(source, first.inputs, report);
  bool isCheap = first.seconds <= source.options.cheapSeconds || judges.contains(0);
  if (!isCheap || !coarsestFloatType(program.module))
    return;
  if (std::string text = roundingOn(0).describeConditioning(); !text.empty()) {
    report.illConditioned = true;
    report.notes.push_back("on the " + first.name + " inputs " + text);
  }
}

Results Reference::results() const {
  Results all;
  for (const InputSet &set : inputSets)
    all.push_back(set.outputs);
  return all;
}

RoundingJudge &Reference::roundingOn(size_t set) {
  const InputSet &chosen = inputSets[set];
  source.announce("", "measuring rounding on the " + chosen.name + " inputs");
  return judges
      .try_emplace(set, program, chosen.inputs, chosen.outputs,
                   [&source = source] { return source.interpreterOptions(); })
      .first->second;
}

Outcome Reference::judge(size_t set, size_t output, const Tensor &accepted, const Tensor &actual,
                         const Leeway &leeway) {
  Outcome outcome = compareExactly(output, accepted, actual);
  if (leeway.kind != Leeway::None && outcome.difference && coarsestFloatType(program.module))
    outcome = roundingOn(set).judge(output, accepted, actual, leeway);
  if (outcome.status != Status::Agree)
    outcome.inputSet = set;
  return outcome;
}

bool Reference::isJudged(size_t set, const Leeway &leeway) const {
  // Another way to a sum, such as Winograd's, may carry a NaN to other elements.
  return leeway.kind == Leeway::None || inputSets[set].name != nameOf(Probe::Special);
}

llvm::Expected<std::vector<Tensor>> Reference::boundsOf(size_t set, size_t output,
                                                        const Leeway &leeway) {
  if (leeway.kind == Leeway::None || !coarsestFloatType(program.module))
    return std::vector<Tensor>();
  return roundingOn(set).boundsOf(output, leeway);
}

Outcome Reference::judge(const Results &accepted, const Results &actual, const Leeway &leeway) {
  Outcome all;
  Outcome doubt;
  size_t doubts = 0;
  for (size_t set = 0; set < actual.size(); ++set) {
    if (actual[set].size() != accepted[set].size())
      return {.status = Status::Disagree,
              .exact = false,
              .reason = llvm::formatv("expected {0} outputs, found {1}", accepted[set].size(),
                                      actual[set].size()),
              .inputSet = set};
    if (!isJudged(set, leeway))
      continue;
    Outcome outcome;
    for (size_t output = 0; output < actual[set].size() && !isFinding(outcome.status); ++output)
      outcome.merge(judge(set, output, accepted[set][output], actual[set][output], leeway));
    if (isFinding(outcome.status))
      return outcome;
    if (outcome.status == Status::Inconclusive && outcome.isLoose) {
      doubts += inputSets[set].name == givenName ? actual.size() : 1;
      doubt.merge(outcome);
      outcome = {.exact = false};
    }
    all.merge(outcome);
  }
  // Generated values may make a program ill-conditioned. Most sets, and the user's, have to tell.
  if (2 * doubts > actual.size())
    all.merge(doubt);
  else if (doubts > 0)
    all.merge({.exact = false,
               .reason = "the " + inputSets[*doubt.inputSet].name +
                         " inputs tell nothing: " + doubt.reason});
  return all;
}

} // namespace lockstep
