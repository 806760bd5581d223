#include "golden/Commands.h"
#include "golden/Elements.h"
#include "golden/cases/Inputs.h"
#include "golden/cases/Reproducer.h"
#include "golden/commands/WithCase.h"
#include "golden/intrinsics/Declared.h"
#include "golden/intrinsics/Implementations.h"
#include "golden/intrinsics/MappedSource.h"
#include "golden/judge/Backend.h"
#include "golden/judge/GpuCounts.h"
#include "golden/judge/Lowering.h"
#include "golden/judge/Reference.h"
#include "golden/report/Profile.h"
#include "semantics/ir/TensorFile.h"

using Clock = std::chrono::steady_clock;

namespace lockstep {

/// Whether the interpreter can run the source on `inputs`, right or wrong, in a moment.
static bool isQuickToInterpret(const Case &source, llvm::ArrayRef<Tensor> inputs) {
  constexpr int64_t mostSteps = 200'000'000;
  InterpreterOptions options = source.interpreterOptions();
  options.maxSteps = mostSteps;
  options.deadline = Clock::now() + std::chrono::seconds(2);
  auto outputs = interpret(*source.module, inputs, options);
  return outputs || isFinding(Outcome::of(takeProblem(outputs.takeError())).status);
}

static llvm::Expected<std::vector<Tensor>> generateInputs(const Case &source, bool interpreting,
                                                          Report &report) {
  auto tell = [&](llvm::StringRef name, llvm::StringRef remark) {
    report.notes.push_back(llvm::formatv("missing inputs were generated ({0}, seed {1}){2}", name,
                                         source.options.seed.value_or(0), remark));
  };
  if (!interpreting) {
    auto given = source.readInputs();
    if (!given)
      return given.takeError();
    auto generator = InputGenerator::create(source.signature.inputs, std::move(*given),
                                            source.options, *source.module);
    if (!generator)
      return generator.takeError();
    if (std::vector<Tensor> first = generator->generate(0); !isQuickToInterpret(source, first)) {
      tell(InputGenerator::describe(0),
           "; the source was not interpreted to see that they suit it");
      return first;
    }
  }
  // Only the interpreter can tell whether the source is defined on a set.
  Reference reference(source);
  if (llvm::Error error = reference.establish(/*generated=*/1, report.notes))
    return error;
  tell(reference.sets().front().name, "");
  return reference.sets().front().inputs;
}

static llvm::Error checkFixedSizes(const Case &source, llvm::ArrayRef<Tensor> inputs) {
  auto entry = findEntry(*source.module, source.options.entry.value_or(""));
  auto sizes = entry ? RunTimeSizes::of(*entry) : entry.takeError();
  auto fixed = sizes ? sizes->parseSettings(source.options.sizes) : sizes.takeError();
  if (!fixed)
    return fixed.takeError();
  for (auto [position, input] : llvm::enumerate(inputs.take_front(sizes->inputs.size())))
    if (llvm::Error error = sizes->learn(position, input.shape(), *fixed))
      return error;
  return llvm::Error::success();
}

/// The given inputs, with generated ones in the gaps.
static llvm::Expected<std::vector<Tensor>> chooseInputs(const Case &source, bool interpreting,
                                                        Report &report) {
  if (source.inputs.size() < source.signature.inputs.size())
    return generateInputs(source, interpreting, report);
  auto given = source.readInputs();
  if (!given)
    return given.takeError();
  std::vector<Tensor> inputs;
  for (std::optional<Tensor> &input : *given)
    inputs.push_back(std::move(input).value_or(Tensor()));
  if (llvm::Error error = checkFixedSizes(source, inputs))
    return error;
  return inputs;
}

/// The form that the path runs, whose implementations have been tried. `target` is null for the
/// interpreter. The lowering is empty where the source or a compiled folder is run as it is.
static llvm::Expected<Lowering> prepare(const Case &source, const Target *target, Report &report) {
  if (target ? !source.options.compiledFolder.empty() : source.options.intrinsics.empty())
    return Lowering();
  auto lowering = target ? Lowering::run(source, *target) : mapForInterpreter(source);
  if (!lowering)
    return lowering;
  if (const std::optional<Problem> &failure = lowering->failure)
    return llvm::make_error<Problem>(*failure);
  if (llvm::Error error = target ? adoptIntrinsics(source, *target, *lowering->last, report)
                                 : reportUses(source, interpreterPath, *lowering->last, report))
    return error;
  return lowering;
}

static llvm::Expected<RunResult> runInterpreter(const Case &source, mlir::ModuleOp mapped,
                                                llvm::ArrayRef<Tensor> inputs) {
  source.announce(interpreterPath, "running");
  InterpreterOptions options = source.interpreterOptions();
  RunResult result{.mode = RunMode::Interpreted, .seconds = HUGE_VAL};
  for (int round = 0; round < source.options.repeat; ++round) {
    Clock::time_point start = Clock::now();
    if (llvm::Error error =
            interpret(mapped ? mapped : *source.module, inputs, options).moveInto(result.outputs))
      return error;
    result.seconds =
        std::min(result.seconds, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return result;
}

static llvm::Expected<RunResult> runTarget(const Case &source, const Target &target,
                                           mlir::ModuleOp lowered, llvm::ArrayRef<Tensor> inputs) {
  Deadline deadline = source.options.deadline();
  auto backend = Backend::build(source, target, lowered, deadline);
  if (!backend)
    return backend.takeError();
  source.announce(target.name(), "running");
  return backend->executable->run(inputs, source.options.repeat, deadline);
}

/// A folder that the user gives may have been edited, so its failure is no crash of Lockstep's.
static llvm::Error blameEdits(llvm::Error error, llvm::StringRef compiledFolder) {
  Problem problem = takeProblem(std::move(error));
  if (problem.kind == ProblemKind::Crash && !compiledFolder.empty())
    return makeProblem(ProblemKind::BadInput, problem.message, compiledFolder);
  return llvm::make_error<Problem>(problem);
}

static std::string describeOutput(size_t position, const Tensor &tensor) {
  constexpr int64_t shown = 8;
  std::string line = llvm::formatv("output_{0}: {1} =", position, tensor.type());
  for (int64_t element = 0; element < std::min(shown, tensor.size()); ++element)
    line += " " + elementText(tensor, element);
  return tensor.size() > shown ? line + " ..." : line;
}

/// In a case's folder `output_N.npy` is an expected output, which a run must not replace, nor
/// supply from another program or other inputs.
static llvm::Error checkOutputFolder(const Case &source) {
  llvm::StringRef folder = source.options.outputFolder;
  std::string program = joinPath(folder, "program.mlir");
  if (folder.empty() || !llvm::sys::fs::exists(program))
    return llvm::Error::success();
  auto expected = findNumberedFiles(folder, "output");
  if (!expected)
    return expected.takeError();
  if (!expected->empty() || !findArchives(folder, "output").empty())
    return makeProblem(ProblemKind::BadInput,
                       "this would overwrite a case's expected outputs; name another folder, or "
                       "remove them first",
                       folder);
  if (!llvm::sys::fs::equivalent(program, source.program))
    return makeProblem(ProblemKind::BadInput,
                       "the outputs would become another program's expected outputs; name another "
                       "folder",
                       folder);
  return llvm::Error::success();
}

static llvm::Error saveOutputs(const Case &source, llvm::ArrayRef<Tensor> inputs,
                               llvm::ArrayRef<Tensor> outputs, Report &report) {
  llvm::StringRef folder = source.options.outputFolder;
  if (folder.empty())
    return llvm::Error::success();
  if (llvm::Error error = writeTensors(folder, "output", outputs))
    return error;
  if (std::string stale = joinPath(folder, "output_" + llvm::Twine(outputs.size()) + ".npy");
      llvm::sys::fs::exists(stale))
    report.notes.push_back("'" + stale + "' is not from this run");
  if (!llvm::sys::fs::equivalent(folder, source.name) || !findArchives(folder, "input").empty())
    return llvm::Error::success();
  // Expected outputs need every input.
  for (auto [position, input] : llvm::enumerate(inputs))
    if (!source.inputs.contains(position))
      if (llvm::Error error =
              writeTensor(joinPath(folder, "input_" + llvm::Twine(position) + ".npy"), input))
        return error;
  report.notes.emplace_back("these are now the case's expected outputs");
  return llvm::Error::success();
}

Report runProgram(llvm::StringRef program, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    // A case's own list of paths is for `check`.
    source.options.paths = options.paths;
    if (llvm::Error error = adoptCompiledFolder(source))
      return error;
    if (llvm::Error error = checkWaveform(source.options))
      return error;
    if (llvm::Error error = checkOutputFolder(source))
      return error;
    std::string path =
        source.options.paths.empty() ? interpreterPath.str() : source.options.paths.front();
    llvm::Expected<const Target *> target =
        path == interpreterPath ? nullptr : soleTargetOf(path, options);
    if (!target)
      return target.takeError();
    if (options.compiledFolder.empty())
      if (llvm::Error error = checkDeclarations(source, path, report))
        return error;
    auto inputs = chooseInputs(source, *target == nullptr, report);
    if (!inputs)
      return inputs.takeError();
    findOverflows(source, *inputs, report);
    auto lowering = prepare(source, *target, report);
    if (!lowering || report.blame)
      return lowering.takeError();
    countGpuTraffic(source, *lowering, *inputs, report);
    auto result = *target ? runTarget(source, **target, *lowering->last, *inputs)
                          : runInterpreter(source, *lowering->last, *inputs);
    if (!result)
      return blameEdits(result.takeError(), options.compiledFolder);
    if (llvm::Error error = saveOutputs(source, *inputs, result->outputs, report))
      return error;

    if (!result->remark.empty())
      report.warnings.push_back(path + ": " + result->remark);
    if (!result->route.empty())
      report.notes.push_back("the outputs and the time are those of the " + result->route +
                             " route");
    report.paths.push_back({.name = path,
                            .ran = result->mode,
                            .seconds = result->seconds,
                            .cycles = result->cycles,
                            .hostOps = result->hostOps});
    for (auto [position, output] : llvm::enumerate(result->outputs))
      report.outputs.push_back(describeOutput(position, output));
    if (options.profiles || !result->profile.empty())
      addProfile(*result, report);
    return llvm::Error::success();
  });
}

} // namespace lockstep
