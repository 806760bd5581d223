#include "golden/Options.h"

#include "compiler/cuda/Arch.h"
#include "golden/passes/PassKinds.h"
#include "semantics/ir/Nesting.h"

namespace lockstep {

static constexpr double defaultTimeout = 600;
static constexpr double longestTimeout = 1e9;

void CaseOptions::fillFrom(CaseOptions fallback) {
  // A pipeline and a second file are two answers to one question.
  if (pipeline || against) {
    fallback.pipeline.reset();
    fallback.against.reset();
  } else {
    pipelinePlace = fallback.pipelinePlace;
  }
  llvm::erase_if(fallback.passKinds,
                 [&](const std::string &kind) { return llvm::is_contained(passKinds, kind); });
  passKinds.insert(passKinds.begin(), fallback.passKinds.begin(), fallback.passKinds.end());
  forEach([&]<typename T>(llvm::StringRef, T CaseOptions::*member) {
    if (this->*member == T())
      this->*member = fallback.*member;
  });
}

llvm::Error CaseOptions::validate(llvm::StringRef place) const {
  auto refuse = [&](llvm::StringRef key, llvm::StringRef needed, auto found) {
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("'{0}{1}' must be {2}, found {3}", place.empty() ? "--" : "",
                                     key, needed, found),
                       place);
  };
  if (dsp && *dsp < 0)
    return refuse("dsp", "0 or more", *dsp);
  if (fifoDepth && *fifoDepth < 1)
    return refuse("fifo-depth", "1 or more", *fifoDepth);
  if (memory && memory != "external" && memory != "on-chip")
    return refuse("memory", "external or on-chip", "'" + *memory + "'");
  if (io && io != "memory" && io != "stream")
    return refuse("io", "memory or stream", "'" + *io + "'");
  if (llvm::Error error = cuda::Arch::find(arch.value_or("")).takeError())
    return makeProblem(ProblemKind::BadInput, takeProblem(std::move(error)).message, place);
  if (maxSteps && *maxSteps < 1)
    return refuse("max-steps", "1 or more", *maxSteps);
  if (sets && (*sets < 0 || *sets > 1000))
    return refuse("sets", "from 0 to 1000", *sets);
  if (timeout && (std::isnan(*timeout) || *timeout <= 0))
    return refuse("timeout", "a positive number of seconds", *timeout);
  if (pipeline && against)
    return refuse("against", "used without a pipeline", "both");
  if (llvm::Error error = checkNesting(pipeline.value_or(""), ""))
    return makeProblem(ProblemKind::BadInput,
                       "in the pipeline, " + takeProblem(std::move(error)).message, place);
  return validatePassKinds(passKinds, place);
}

CompileOptions CaseOptions::forCompiler() const {
  CompileOptions options{.entry = entry.value_or(""), .dsp = dsp, .fifoDepth = fifoDepth};
  options.board = board.value_or(options.board);
  options.cpu = cpu.value_or("");
  options.features = features.value_or("");
  options.intrinsics = intrinsics;
  options.memory = memory.value_or("");
  options.io = io.value_or("");
  options.arch = arch.value_or("");
  options.winograd = winograd;
  options.extensions = extensions;
  options.schedule = schedule;
  options.threads = threads;
  options.profiles = profiles;
  options.sharesLayers = shareLayers.value_or(false);
  return options;
}

double CaseOptions::timeoutSeconds() const {
  return std::min(timeout.value_or(defaultTimeout), longestTimeout);
}

Deadline CaseOptions::deadline(double share) const {
  return secondsFromNow(share * timeoutSeconds());
}

} // namespace lockstep
