#include "golden/tune/Scoring.h"

#include "compiler/schedules/Passes.h"
#include "golden/Commands.h"
#include "semantics/ir/CToolchain.h"
#include "semantics/ir/CudaToolkit.h"
#include "sim/cuda/CudaRunner.h"

using llvm::StringRef;

namespace lockstep::tune {

static llvm::Error failureOf(const Report &report) {
  if (!report.problems.empty())
    return llvm::make_error<Problem>(report.problems.front());
  return report.exitCode == ExitCode::Done ? llvm::Error::success()
                                           : makeProblem(ProblemKind::BadInput, report.reason);
}

llvm::Expected<Scorer> Scorer::create(StringRef program, StringRef target, const Options &options) {
  Scorer scorer;
  scorer.program = program;
  scorer.target = target;
  scorer.options = options;
  scorer.options.onActivity = [](const Activity &) {};
  scorer.options.savesReproducer = false;
  scorer.options.paths = {target.str()};
  if (schedules::isHardware(target)) {
    scorer.method = Method::Hardware;
  } else if (target == "cuda") {
    scorer.method = cuda::runsOnDevice() ? Method::Gpu : Method::GpuCounts;
    if (llvm::Error error = findCudaTool("ptxas").takeError())
      return error;
  } else if (!isHostArchitecture(llvm::Triple(target == "x86" ? "x86_64" : target).getArch())) {
    return makeProblem(ProblemKind::Unavailable,
                       target + " runs here only under qemu, whose times say nothing "
                                "about it; tune on such a processor");
  }
  return scorer;
}

llvm::Expected<Score> Scorer::measure(const Options &trial) {
  // The best of so many runs, or of so long a time, repeats to about a percent.
  constexpr int fewestRuns = 5, mostRuns = 20'000;
  constexpr double enoughSeconds = 0.2;
  Options timed = trial;
  timed.repeat = std::max(repeat, fewestRuns);
  Report report = runProgram(program, timed);
  if (llvm::Error error = failureOf(report))
    return error;
  Score score{report.paths.front().seconds.value_or(HUGE_VAL)};
  if (repeat == 0) {
    repeat = static_cast<int>(
        std::clamp<double>(enoughSeconds / std::max(score.total, 1e-9), fewestRuns, mostRuns));
    return measure(trial);
  }
  if (const llvm::json::Array *profile = report.ownFields.getArray("profile"))
    for (const llvm::json::Value &entry : *profile)
      score.layers[entry.getAsObject()->getString("layer").value_or("").str()] =
          entry.getAsObject()->getNumber("seconds").value_or(0);
  return score;
}

llvm::Expected<Score> Scorer::estimate(const Options &trial) {
  // Without --dsp, what the planner allows itself.
  constexpr int64_t usualDsp = 256;
  Report report = estimateProgram(program, trial);
  if (llvm::Error error = failureOf(report); error || !report.estimate)
    return error ? std::move(error) : makeProblem(ProblemKind::Internal, "there is no estimate");
  int64_t dsp = report.estimate->resources.dsp;
  if (!mostDsp)
    mostDsp = std::max(dsp, options.dsp.value_or(usualDsp));
  return Score{dsp > *mostDsp ? HUGE_VAL : static_cast<double>(report.estimate->cycles)};
}

llvm::Expected<Score> Scorer::score(StringRef schedule, const Deadline &deadline, bool byLayer) {
  Options trial = options;
  trial.schedule = schedule;
  trial.profiles = byLayer && method == Method::Cpu;
  if (deadline)
    trial.timeout = std::clamp(
        std::chrono::duration<double>(*deadline - std::chrono::steady_clock::now()).count(), 1e-3,
        options.timeoutSeconds());
  return isMeasured()                 ? measure(trial)
         : method == Method::Hardware ? estimate(trial)
                                      : scoreGpuCounts(program, trial);
}

} // namespace lockstep::tune
