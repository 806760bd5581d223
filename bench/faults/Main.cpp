// Runs trials of the fault benchmark and prints a line of JSON for each. bench/faults/run sums them
// up. Usage: lockstep-faults wrong|right FIRST COUNT [FOLDER], where FOLDER keeps a trial's case.
#include "bench/faults/Faults.h"
#include "bench/faults/Networks.h"
#include "bench/faults/Passes.h"
#include "golden/Commands.h"
#include "golden/Context.h"
#include "golden/Elements.h"
#include "golden/cases/Case.h"
#include "golden/cases/Inputs.h"
#include "golden/cases/Reproducer.h"
#include "golden/fuzz/Generator.h"
#include "golden/rounding/Yardstick.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Isolated.h"

#include "mlir/IR/Verifier.h"

#include <random>

using namespace lockstep;
using namespace mlir;
namespace json = llvm::json;

#ifdef __aarch64__
static constexpr StringLiteral nativePath = "aarch64";
#else
static constexpr StringLiteral nativePath = "x86";
#endif

namespace {

/// The native target's steps, or a user's pipeline, for one program.
struct Compilation : Target {
  const Target &native = *findTarget(nativePath);
  bool isNative = false;
  std::vector<Step> list;

  StringRef name() const override { return native.name(); }
  llvm::Expected<std::vector<Step>> steps(ModuleOp, const CompileOptions &) const override {
    return list;
  }
  llvm::Error emit(ModuleOp module, const CompileOptions &options,
                   StringRef folder) const override {
    return native.emit(module, options, folder);
  }
};

class Trial {
public:
  Trial(uint64_t seed, std::string folder) : seed(seed), random(seed), folder(std::move(folder)) {}
  llvm::Expected<json::Object> run(bool isWrong);

private:
  std::string chooseProgram();
  llvm::Error chooseSteps(ModuleOp module);
  llvm::Expected<bool> insertFault(const Case &source);
  llvm::Expected<bool> counts(const Case &source, ModuleOp before, ModuleOp after);
  void check();

  uint64_t seed;
  std::mt19937_64 random;
  std::string folder;
  Compilation compilation;
  json::Object record;
};

} // namespace

std::string Trial::chooseProgram() {
  if (random() % 4 == 0) {
    constexpr std::array types = {"f32", "stepped", "f16", "bf16", "f64", "i8"};
    std::string type = types.at(random() % types.size());
    record["program"] = "deep " + type;
    return bench::deepNetwork(seed, type);
  }
  constexpr std::array names = {"mixed", "integer", "float", "float"};
  constexpr std::array types = {ProgramTypes::Mixed, ProgramTypes::Integer, ProgramTypes::Float,
                                ProgramTypes::Float};
  size_t choice = random() % types.size();
  record["program"] = std::string("random ") + names.at(choice);
  return generateProgram({.seed = seed, .types = types.at(choice)}).text;
}

llvm::Error Trial::chooseSteps(ModuleOp module) {
  compilation.isNative = random() % 2 == 0;
  record["steps"] = compilation.isNative ? "native" : "upstream";
  if (compilation.isNative)
    return compilation.native.steps(module, {.entry = "main"}).moveInto(compilation.list);
  std::string reorder = "reorder-sums{seed=" + std::to_string(seed) + "}";
  for (StringRef pass : std::initializer_list<StringRef>{
           "linalg-generalize-named-ops", reorder, "canonicalize", "linalg-fuse-elementwise-ops",
           "cse", "one-shot-bufferize{allow-unknown-ops}", "convert-linalg-to-loops",
           "loop-invariant-code-motion"})
    compilation.list.push_back(Step::of("pipeline", pass));
  return llvm::Error::success();
}

/// The largest distance of an element from the truth.
static double errorOf(const Tensor &tensor, const Tensor &truth) {
  double error = 0;
  for (auto [value, right] : llvm::zip(numbersOf(tensor), numbersOf(truth)))
    error = std::max(error, distanceBetween(value, right));
  return error;
}

/// Whether an integer output changes or an error grows tenfold, on inputs that the check never
/// sees. A fault that leaves a run undefined is too easy to find, and does not count.
llvm::Expected<bool> Trial::counts(const Case &source, ModuleOp before, ModuleOp after) {
  CaseOptions options;
  options.seed = static_cast<int64_t>(seed) + 1;
  auto generator = InputGenerator::create(
      source.signature.inputs, std::vector<std::optional<Tensor>>(source.signature.inputs.size()),
      options, *source.module);
  if (!generator)
    return generator.takeError();
  bool counted = false;
  for (unsigned candidate = 0; candidate < 3; ++candidate) {
    std::vector<Tensor> inputs = generator->generate(candidate);
    auto right = llvm::expectedToOptional(interpret(before, inputs, source.interpreterOptions()));
    auto wrong = llvm::expectedToOptional(interpret(after, inputs, source.interpreterOptions()));
    auto truth = runInF64({*source.module}, inputs, source.interpreterOptions());
    if (!right || !wrong || !truth)
      return false;
    for (auto [old, now, wide] : llvm::zip(*right, *wrong, *truth))
      counted |= holdsFloats(old) ? errorOf(now, wide) > 10 * errorOf(old, wide)
                                  : old.bytes() != now.bytes();
  }
  return counted;
}

/// Tries kinds and places until a fault counts.
llvm::Expected<bool> Trial::insertFault(const Case &source) {
  std::vector<Step> &steps = compilation.list;
  std::vector<OwningOpRef<ModuleOp>> forms;
  forms.emplace_back(source.module.get().clone());
  // The last native step leads to the LLVM dialect, for which there are no faults here.
  for (const Step &step : ArrayRef(steps).drop_back(compilation.isNative ? 1 : 0))
    if (llvm::Error error = runStep(*forms.emplace_back(forms.back()->clone()), step))
      return error;

  StringRef kind = bench::faultKinds.at(seed % bench::faultKinds.size());
  for (int attempt = 0; attempt < 8; ++attempt) {
    size_t position = random() % forms.size();
    uint64_t place = random() % 1'000'000;
    OwningOpRef<ModuleOp> spoiled = forms[position]->clone();
    std::optional<std::string> fault = bench::seedFault(*spoiled, kind, place);
    DiagnosticCapture silence(source.module.get().getContext());
    if (!fault || failed(verify(*spoiled)))
      continue;
    auto counted = counts(source, *forms[position], *spoiled);
    if (!counted || !*counted) {
      if (!counted)
        return counted;
      continue;
    }
    // As a pass that may reorder, it gets all the leeway that the judge ever gives.
    std::string pass = llvm::formatv("seed-fault{{kind={0} seed={1}}", kind, place);
    steps.insert(
        steps.begin() + static_cast<int64_t>(position),
        Step::of(steps[std::min(position, steps.size() - 1)].phase, pass, PassKind::Reorders));
    if (llvm::Error error =
            llvm::joinErrors(writeProgram(joinPath(folder, "before.mlir"), *forms[position]),
                             writeProgram(joinPath(folder, "after.mlir"), *spoiled)))
      return error;
    record["kind"] = kind;
    record["fault"] = *fault;
    record["step"] = position;
    return true;
  }
  return false;
}

void Trial::check() {
  Options options;
  std::string pipeline = llvm::join(
      llvm::map_range(compilation.list, [](const Step &step) { return step.pipeline; }), ",");
  if (compilation.isNative) {
    options.paths = {nativePath.str()};
    options.targetNamed = [&](StringRef) { return &compilation; };
  } else {
    options.pipeline = pipeline;
  }
  Report report = checkProgram(folder, options);
  record["pipeline"] = pipeline;
  record["verdict"] = nameOf(report.verdict.value_or(Status::Error));
  record["exact"] = report.isExact();
  record["reason"] = report.reason;
  if (report.blame && report.blame->step)
    record["blamed"] = *report.blame->step;
}

llvm::Expected<json::Object> Trial::run(bool isWrong) {
  if (llvm::Error error = writeFile(joinPath(folder, "program.mlir"), chooseProgram()))
    return error;
  std::unique_ptr<MLIRContext> context = createContext();
  auto source = Case::load(folder, {}, context.get());
  if (llvm::Error error = source ? chooseSteps(*source->module) : source.takeError())
    return error;
  llvm::Expected<bool> isReady = isWrong ? insertFault(*source) : true;
  if (!isReady)
    return isReady.takeError();
  if (*isReady)
    check();
  return record;
}

int main(int argc, char **argv) {
  ArrayRef<char *> arguments(argv, argc);
  uint64_t first = 0;
  uint64_t count = 0;
  if (argc < 4 || !llvm::is_contained<StringRef>({"wrong", "right"}, StringRef(arguments[1])) ||
      StringRef(arguments[2]).getAsInteger(10, first) ||
      StringRef(arguments[3]).getAsInteger(10, count)) {
    llvm::errs() << "usage: lockstep-faults wrong|right FIRST COUNT [FOLDER]\n";
    return 2;
  }
  bench::registerPasses();
  ScratchFolder scratch = llvm::ExitOnError()(ScratchFolder::create());
  for (uint64_t seed = first; seed < first + count; ++seed) {
    auto describe = [&](llvm::Expected<json::Object> record) -> std::string {
      json::Object fields = record ? *record
                                   : json::Object{{"verdict", "error"},
                                                  {"reason", llvm::toString(record.takeError())}};
      fields["seed"] = seed;
      return llvm::formatv("{0}", json::Value(std::move(fields)));
    };
    Trial trial(seed, argc > 4 ? arguments[4] : scratch.path().str());
    auto line =
        runIsolated([&] { return describe(trial.run(StringRef(arguments[1]) == "wrong")); }, {});
    llvm::outs() << (line ? *line : describe(line.takeError())) << '\n';
  }
  return 0;
}
