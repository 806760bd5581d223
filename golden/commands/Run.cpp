#include "golden/Commands.h"
#include "golden/Elements.h"
#include "golden/cases/Reproducer.h"
#include "golden/commands/WithCase.h"
#include "golden/judge/Backend.h"
#include "golden/judge/Lowering.h"
#include "golden/judge/Reference.h"

using Clock = std::chrono::steady_clock;

namespace lockstep {

/// The given inputs, with generated ones in the gaps.
static llvm::Expected<std::vector<Tensor>> chooseInputs(const Case &source, Report &report) {
  if (source.inputs.size() < source.signature.inputs.size()) {
    // Only the interpreter can tell whether the source is defined on a set.
    Reference reference(source);
    if (llvm::Error error = reference.establish(/*generated=*/1, report.notes))
      return error;
    const InputSet &set = reference.sets().front();
    report.notes.push_back(llvm::formatv("missing inputs were generated ({0}, seed {1})", set.name,
                                         source.options.seed.value_or(0)));
    return set.inputs;
  }
  auto given = source.readInputs();
  if (!given)
    return given.takeError();
  std::vector<Tensor> inputs;
  for (std::optional<Tensor> &input : *given)
    inputs.push_back(std::move(input).value_or(Tensor()));
  return inputs;
}

static llvm::Expected<RunResult> runInterpreter(const Case &source, llvm::ArrayRef<Tensor> inputs) {
  source.announce(interpreterPath, "running");
  InterpreterOptions options{.entry = source.options.entry.value_or(""),
                             .seed = static_cast<uint64_t>(source.options.seed.value_or(0)),
                             .deadline = source.options.deadline()};
  RunResult result{.mode = RunMode::Interpreted, .seconds = HUGE_VAL};
  for (int round = 0; round < source.options.repeat; ++round) {
    Clock::time_point start = Clock::now();
    if (llvm::Error error = interpret(*source.module, inputs, options).moveInto(result.outputs))
      return error;
    result.seconds =
        std::min(result.seconds, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return result;
}

static llvm::Expected<RunResult> runTarget(const Case &source, const Target &target,
                                           llvm::ArrayRef<Tensor> inputs) {
  Deadline deadline = source.options.deadline();
  Lowering lowering;
  if (source.options.compiledFolder.empty()) {
    if (llvm::Error error = Lowering::run(source, target).moveInto(lowering))
      return error;
    if (lowering.failure)
      return llvm::make_error<Problem>(*lowering.failure);
  }
  auto backend = Backend::build(source, target, *lowering.last, deadline);
  if (!backend)
    return backend.takeError();
  source.announce(target.name(), "running");
  return backend->executable->run(inputs, source.options.repeat, deadline);
}

static std::string describeOutput(size_t position, const Tensor &tensor) {
  constexpr int64_t shown = 8;
  std::string line = llvm::formatv("output_{0}: {1} =", position, tensor.type());
  for (int64_t element = 0; element < std::min(shown, tensor.size()); ++element)
    line += " " + elementText(tensor, element);
  return tensor.size() > shown ? line + " ..." : line;
}

Report runProgram(llvm::StringRef program, const Options &options) {
  return withCase(program, options, [&](Case &source, Report &report) -> llvm::Error {
    // A case's own list of paths is for `check`.
    source.options.paths = options.paths;
    if (llvm::Error error = adoptCompiledFolder(source))
      return error;
    std::string path =
        source.options.paths.empty() ? interpreterPath.str() : source.options.paths.front();
    llvm::Expected<const Target *> target =
        path == interpreterPath ? nullptr : targetOf(path, options);
    auto inputs = target ? chooseInputs(source, report) : target.takeError();
    if (!inputs)
      return inputs.takeError();
    auto result = *target ? runTarget(source, **target, *inputs) : runInterpreter(source, *inputs);
    if (!result)
      return result.takeError();
    if (!options.outputFolder.empty())
      if (llvm::Error error = writeTensors(options.outputFolder, "output", result->outputs))
        return error;

    report.paths.push_back(
        {.name = path, .ran = result->mode, .seconds = result->seconds, .cycles = result->cycles});
    for (auto [position, output] : llvm::enumerate(result->outputs))
      report.outputs.push_back(describeOutput(position, output));
    return llvm::Error::success();
  });
}

} // namespace lockstep
