#include "golden/reduce/Trials.h"

#include "golden/Commands.h"
#include "semantics/ir/Files.h"
#include "semantics/ir/Isolated.h"
#include "semantics/ir/Temporary.h"

using Clock = std::chrono::steady_clock;

namespace lockstep::reduce {

/// A pass that takes this long is taken to hang. The reduced case is confirmed with more.
static constexpr double hangSeconds = 2;

namespace {

/// Stops after the guilty pass, so that a candidate without the finding is not built and run.
class ShortTarget : public Target {
public:
  ShortTarget(const Target &whole, std::string last) : whole(whole), last(std::move(last)) {}

  llvm::StringRef name() const override { return whole.name(); }

  llvm::Expected<std::vector<Step>> steps(mlir::ModuleOp module,
                                          const CompileOptions &options) const override {
    auto steps = whole.steps(module, options);
    while (steps && !steps->empty() && steps->back().pass != last)
      steps->pop_back();
    return steps;
  }

  llvm::Error emit(mlir::ModuleOp, const CompileOptions &, llvm::StringRef) const override {
    return makeProblem(ProblemKind::Unsupported, "the pipeline was cut short");
  }

private:
  const Target &whole;
  std::string last;
};

} // namespace

Trials::Trials(Options options, Finding original, bool asFolder, std::string scratch, Deadline end)
    : options(std::move(options)), original(std::move(original)), asFolder(asFolder),
      scratch(std::move(scratch)), end(end) {
  const Finding &found = this->original;
  if (const Target *target = this->options.targetNamed(found.path);
      target && !found.pass.empty() && !llvm::StringRef(found.pass).contains(','))
    shortTarget = std::make_unique<ShortTarget>(*target, found.pass);
}

InterpreterOptions Trials::interpreterLimits() const {
  InterpreterOptions limits{.entry = options.entry.value_or(""),
                            .seed = static_cast<uint64_t>(options.seed.value_or(0)),
                            .deadline =
                                trialSeconds ? secondsFromNow(0.2 + (3 * *trialSeconds)) : end};
  limits.maxSteps = stepLimit ? stepLimit : options.maxSteps;
  limits.maxMemory = options.maxMemory;
  return limits;
}

Options Trials::optionsFor(const Candidate &candidate) const {
  Options chosen = options;
  chosen.onActivity = [](const Activity &) {};
  if (!candidate.passes.empty())
    chosen.pipeline = llvm::join(candidate.passes, ",");
  if (shortTarget)
    chosen.targetNamed = [&](llvm::StringRef) { return shortTarget.get(); };
  if (original.is(BlameKind::Hang))
    chosen.timeout = std::min(options.timeoutSeconds(), hangSeconds);
  else if (trialSeconds)
    chosen.timeout = std::min(options.timeoutSeconds(), 1 + (6 * *trialSeconds));
  for (auto [position, input] : llvm::enumerate(candidate.inputs))
    if (!asFolder && input.type() && position == chosen.inputFiles.size())
      chosen.inputFiles.push_back(
          joinPath(scratch, "trial/input_" + llvm::Twine(position) + ".npy"));
  return chosen;
}

std::optional<int64_t> Trials::measureSteps(const Candidate &candidate) const {
  constexpr int64_t growth = 8;
  auto measure = [&]() -> std::string {
    InterpreterOptions limits = interpreterLimits();
    int64_t taken = 0;
    limits.maxSteps.reset();
    limits.steps = &taken;
    if (llvm::errorToBool(interpret(*candidate.module, candidate.inputs, limits).takeError()))
      return "";
    int64_t enough = 1 << 16;
    while (enough < taken)
      enough *= growth;
    return std::to_string(enough * growth);
  };
  std::string answer = llvm::expectedToOptional(runIsolated(measure, end)).value_or("");
  return answer.empty() ? std::nullopt : std::optional<int64_t>(std::stoll(answer));
}

bool Trials::repeatsFinding(const Candidate &candidate, llvm::StringRef text) {
  ++trials;
  std::string folder = joinPath(scratch, "trial");
  removeAll(folder);
  auto fail = [&](const std::string &cause) {
    fullDisk = meansFullDisk(cause) ? cause : fullDisk;
    return false;
  };
  if (llvm::Error error = candidate.write(text, folder))
    return fail(llvm::toString(std::move(error)));

  Options chosen = optionsFor(candidate);
  Clock::time_point start = Clock::now();
  Finding found = Finding::inChild(
      [&] {
        // Most failed edits leave the source undefined or endless, which is quick to see.
        if (stepLimit && candidate.hasEveryInput() &&
            llvm::errorToBool(
                interpret(*candidate.module, candidate.inputs, interpreterLimits()).takeError()))
          return Report();
        return checkProgram(asFolder ? folder : joinPath(folder, "program.mlir"), chosen);
      },
      scratch, std::min(*end, secondsFromNow(5 + (4 * std::min(chosen.timeoutSeconds(), 1e6)))));
  if (!found.repeats(original))
    return fail(found.explanation);

  double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  if (!trialSeconds && candidate.hasEveryInput())
    stepLimit = measureSteps(candidate);
  trialSeconds = seconds;
  return true;
}

} // namespace lockstep::reduce
