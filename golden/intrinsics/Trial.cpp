#include "golden/intrinsics/Trial.h"

#include "golden/Elements.h"
#include "golden/intrinsics/Harness.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Compare.h"
#include "golden/judge/Lowering.h"
#include "golden/judge/RoundingJudge.h"

using namespace mlir;
using lockstep::intrinsics::Declaration;

namespace lockstep {

/// `module` with the user's options, less those that speak of the user's own program.
static llvm::Expected<Case> caseOf(const Case &source, OwningOpRef<ModuleOp> module) {
  Options options = source.options;
  options.entry = options.memory = options.io = std::nullopt;
  options.fifoDepth = options.maxSteps = options.maxMemory = std::nullopt;
  options.shapes = options.ranges = {};
  options.compiledFolder = options.waveformFile = "";
  options.keep = false;
  options.extensions.hooks.clear();
  return Case::of({.name = source.name, .options = options}, std::move(module));
}

static OwningOpRef<ModuleOp> programOf(const Declaration &declaration) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(declaration.meaning->getLoc());
  auto entry = cast<func::FuncOp>(declaration.meaning->clone());
  entry.setName("main");
  entry.setPublic();
  module->push_back(entry);
  return module;
}

static RankedTensorType batchType(const Tensor &one, size_t samples) {
  SmallVector<int64_t> shape = {static_cast<int64_t>(samples)};
  llvm::append_range(shape, one.shape());
  return one.type().clone(shape);
}

static std::vector<Tensor> stackOperands(ArrayRef<Sample> samples) {
  std::vector<Tensor> batches;
  for (auto [operand, first] : llvm::enumerate(samples.front().operands)) {
    uint8_t *next = batches.emplace_back(batchType(first, samples.size())).mutableBytes().data();
    for (const Sample &sample : samples)
      next = llvm::copy(sample.operands[operand].bytes(), next);
  }
  return batches;
}

/// Gives the results of all samples in one tensor.
static llvm::Expected<Tensor> runImplementation(const Case &source, const Target &target,
                                                const Declaration &declaration,
                                                ArrayRef<Sample> samples) {
  std::vector<Tensor> batches = stackOperands(samples);
  auto types = llvm::map_to_vector(batches, std::mem_fn(&Tensor::type));
  bool isHardware = declaration.kind == Declaration::Module;
  OwningOpRef<ModuleOp> program =
      isHardware
          ? buildBatchedGeneric(declaration, types, std::ssize(samples))
          : buildCallLoop(declaration, types, batchType(samples.front().expected, samples.size()));
  if (!program)
    return makeProblem(ProblemKind::Unsupported,
                       "a module is tried only if its meaning has no parameter, padding or load");
  auto harness = caseOf(source, std::move(program));
  if (!harness)
    return harness.takeError();
  Deadline deadline = source.options.deadline();
  auto lowering = Lowering::run(*harness, target, deadline);
  if (!lowering)
    return lowering.takeError();
  if (const std::optional<Problem> &failure = lowering->failure)
    return llvm::make_error<Problem>(*failure);
  if (isHardware && llvm::none_of(intrinsics::usesOf(*lowering->last),
                                  [&](const auto &use) { return use.name == declaration.name; }))
    return makeProblem(ProblemKind::Unsupported,
                       "another declaration took its samples; give it in a run of its own");
  auto backend = Backend::build(*harness, target, *lowering->last, deadline);
  if (!backend)
    return backend.takeError();
  source.announce(target.name(), "trying the implementation of '" + declaration.name + "'");
  auto result = backend->executable->run(batches, /*repeat=*/1, deadline);
  if (!result)
    return result.takeError();
  return std::move(result->outputs.front());
}

static bool isUniform(const Tensor &tensor) {
  size_t width = elementBytes(tensor.elementType());
  return tensor.bytes().drop_front(width) == tensor.bytes().drop_back(width);
}

/// Such as `(0, [1, 2, 3, 4])`. One number stands for a tensor that is filled with it.
static std::string describeOperands(const Sample &sample) {
  constexpr int64_t shown = 8;
  std::vector<std::string> texts;
  for (const Tensor &operand : sample.operands) {
    if (isUniform(operand)) {
      texts.push_back(elementText(operand, 0));
      continue;
    }
    std::vector<std::string> elements;
    for (int64_t position = 0; position < std::min(shown, operand.size()); ++position)
      elements.push_back(elementText(operand, position));
    texts.push_back("[" + llvm::join(elements, ", ") + (operand.size() > shown ? ", ...]" : "]"));
  }
  return "(" + llvm::join(texts, ", ") + ")";
}

/// Such as `, with operand 3 = 1, operand 4 = 0`.
static std::string describeParameters(const Declaration &declaration, const Sample &sample) {
  std::vector<std::string> texts;
  for (auto [position, operand] : llvm::enumerate(sample.operands))
    if (declaration.isParameter(position))
      texts.push_back(llvm::formatv("operand {0} = {1}", position, elementText(operand, 0)));
  return texts.empty() ? "" : ", with the parameters " + llvm::join(texts, ", ");
}

bool isSpecialDifference(const Tensor &expected, const Tensor &actual, int64_t position) {
  if (!holdsFloats(expected))
    return false;
  APFloat right(semanticsOf(expected.elementType()), expected.bits(position));
  return !right.isFinite() || right.isDenormal() ||
         (right.isZero() && floatAt(actual, position) == 0);
}

namespace {

class Examiner {
public:
  Examiner(const Declaration &declaration, const Case &meaning, Trial &trial)
      : declaration(declaration), meaning(meaning), trial(trial) {}

  /// Records a finding or an oddity, if the sample shows one.
  void examine(const Sample &sample, const Tensor &actual);

private:
  Outcome allowRounding(const Sample &sample, const Tensor &actual) const;
  void addOddity(const Sample &sample, const Tensor &actual, int64_t position);

  const Declaration &declaration;
  const Case &meaning;
  Trial &trial;
  size_t uniformOddities = 0;
};

} // namespace

Outcome Examiner::allowRounding(const Sample &sample, const Tensor &actual) const {
  RoundingJudge judge({*meaning.module}, sample.operands, sample.expected,
                      [&] { return meaning.interpreterOptions(); });
  return judge.judge(0, sample.expected, actual, Leeway::Rounding);
}

void Examiner::addOddity(const Sample &sample, const Tensor &actual, int64_t position) {
  std::string line = llvm::formatv("{0}{1} gives {2} where the meaning gives {3}", declaration.name,
                                   describeOperands(sample), elementText(actual, position),
                                   elementText(sample.expected, position));
  if (std::vector<int64_t> element = indicesOf(actual, position);
      !isUniform(actual) || !isUniform(sample.expected))
    line += llvm::formatv(", in element [{0:$[, ]}]", llvm::iterator_range(element));
  size_t place =
      llvm::all_of(sample.operands, isUniform) ? uniformOddities++ : trial.oddities.size();
  trial.oddities.insert(trial.oddities.begin() + static_cast<ptrdiff_t>(place), line);
}

void Examiner::examine(const Sample &sample, const Tensor &actual) {
  const Tensor &expected = sample.expected;
  if (expected.bytes() == actual.bytes())
    return;
  // Differences of special values are set aside, and what is left is judged.
  Tensor rest = actual;
  std::optional<int64_t> odd;
  for (auto [position, differs] : llvm::enumerate(markDifferences(expected, actual))) {
    auto at = static_cast<int64_t>(position);
    if (!differs || !isSpecialDifference(expected, actual, at))
      continue;
    odd = odd.value_or(at);
    rest.setBits(at, expected.bits(at));
  }
  Outcome outcome = compareExactly(0, expected, rest);
  bool mayRound =
      outcome.difference && (holdsFloats(expected) || llvm::any_of(sample.operands, holdsFloats));
  if (sample.isSpecial && odd)
    return addOddity(sample, actual, *odd);
  if (mayRound && declaration.reorders)
    outcome = allowRounding(sample, rest);
  if (outcome.status != Status::Disagree || !outcome.difference) {
    if (odd)
      addOddity(sample, actual, *odd);
    return;
  }
  if (sample.isSpecial) {
    std::vector<bool> marks = markDifferences(expected, rest);
    return addOddity(sample, actual, llvm::find(marks, true) - marks.begin());
  }

  StringRef reason = outcome.reason;
  reason.consume_front("output 0, ");
  outcome.reason =
      llvm::formatv("'{0}' differs from its meaning{1}: {2}\n{0}{3}", declaration.name,
                    describeParameters(declaration, sample), reason, describeOperands(sample));
  if (mayRound && !declaration.reorders && allowRounding(sample, rest).status == Status::Agree)
    outcome.reason += "\nrounding could explain that; if the implementation rounds in an order of "
                      "its own, give the meaning the attribute lockstep.reorders";
  trial.outcome = outcome;
  trial.sample = sample;
  trial.actual = actual;
}

static llvm::Error tryOnSamples(const Case &source, const Target &target,
                                const Declaration &declaration, const intrinsics::CallShape &shape,
                                Trial &trial) {
  if (llvm::Error error = runnerOf(target.name()).takeError())
    return error;
  source.announce(target.name(), "drawing samples for '" + declaration.name + "'");
  auto meaning = caseOf(source, programOf(declaration));
  auto samples = meaning ? drawSamples(declaration, shape, *meaning) : meaning.takeError();
  if (!samples)
    return samples.takeError();
  if (llvm::all_of(*samples, std::mem_fn(&Sample::isSpecial)))
    return makeProblem(ProblemKind::Unsupported,
                       "its meaning is undefined on every ordinary sample");
  auto results = runImplementation(source, target, declaration, *samples);
  if (!results)
    return results.takeError();

  trial.samples = std::ssize(*samples);
  Examiner examiner(declaration, *meaning, trial);
  ArrayRef<uint8_t> bytes = results->bytes();
  for (const Sample &sample : *samples) {
    Tensor actual(sample.expected.type());
    llvm::copy(bytes.take_front(actual.bytes().size()), actual.mutableBytes().begin());
    bytes = bytes.drop_front(actual.bytes().size());
    examiner.examine(sample, actual);
    if (trial.sample)
      break;
  }
  return llvm::Error::success();
}

llvm::Expected<Trial> Trial::run(const Case &source, const Target &target,
                                 const Declaration &declaration,
                                 const intrinsics::CallShape &shape) {
  Trial trial;
  if (llvm::Error error = tryOnSamples(source, target, declaration, shape, trial)) {
    Problem problem = takeProblem(std::move(error));
    trial.outcome = Outcome::of(problem);
    if (trial.outcome.status == Status::Error || problem.kind == ProblemKind::InvalidIr)
      return llvm::make_error<Problem>(problem);
    if (problem.kind == ProblemKind::Limit)
      return makeProblem(problem.kind, "while '" + declaration.name +
                                           "' was run against its meaning: " + problem.message);
    if (isFinding(trial.outcome.status))
      trial.outcome.reason.insert(0, "'" + declaration.name +
                                         "' failed on samples for which its meaning is defined: ");
  }
  func::FuncOp implementation = declaration.implementation;
  trial.outcome.location = describeLocation(implementation.getLoc());
  return trial;
}

} // namespace lockstep
