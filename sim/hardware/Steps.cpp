#include "sim/hardware/Steps.h"

#include "semantics/ir/Files.h"
#include "sim/cpu/CpuRunner.h"

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

std::optional<std::vector<ManifestBuffer>> findTensors(const Manifest &manifest,
                                                       const json::Array *names,
                                                       llvm::ArrayRef<ManifestBuffer> wanted) {
  if (!names || names->size() != wanted.size())
    return std::nullopt;
  auto all = llvm::concat<const ManifestBuffer>(manifest.inputs, manifest.outputs, manifest.weights,
                                                manifest.workspace);
  std::vector<ManifestBuffer> tensors;
  for (auto [name, like] : llvm::zip(*names, wanted)) {
    auto found = llvm::find_if(all, [&](const ManifestBuffer &buffer) {
      return name.getAsString() == buffer.name && buffer.shape == like.shape &&
             buffer.dtype == like.dtype;
    });
    if (found == all.end())
      return std::nullopt;
    tensors.push_back(*found);
  }
  return tensors;
}

static llvm::Error refuseStep(StringRef folder, size_t position, StringRef needed) {
  return makeProblem(ProblemKind::BadInput,
                     "step " + llvm::Twine(position) + " needs " + needed + "; compile again",
                     joinPath(folder, "manifest.json"));
}

static llvm::Expected<BenchStep> loadStep(StringRef folder, const Manifest &manifest,
                                          const json::Object *fields, size_t position,
                                          mlir::MLIRContext *context, const Deadline &deadline) {
  if (std::optional<int64_t> kernel = fields ? fields->getInteger("kernel") : std::nullopt)
    return BenchStep{.kernel = *kernel};
  std::optional<StringRef> part = fields ? fields->getString("host") : std::nullopt;
  if (!part)
    return refuseStep(folder, position, "a 'kernel' or a 'host'");
  std::string path = joinPath(folder, *part);
  if (llvm::Error error = checkInside(path, folder))
    return error;
  auto own = Manifest::read(path);
  if (!own)
    return own.takeError();
  auto inputs = findTensors(manifest, fields->getArray("inputs"), own->inputs);
  auto outputs = findTensors(manifest, fields->getArray("outputs"), own->outputs);
  if (!inputs || !outputs)
    return refuseStep(folder, position, "'inputs' and 'outputs' of the types that its code takes");
  const Runner &runner =
      own->target == cpu::aarch64Runner().name() ? cpu::aarch64Runner() : cpu::x86Runner();
  if (llvm::Error error = runner.checkAvailable())
    return error;
  BenchStep step{.inputs = std::move(*inputs), .outputs = std::move(*outputs)};
  if (llvm::Error error = runner.load(path, context, deadline).moveInto(step.host))
    return error;
  return step;
}

llvm::Expected<std::vector<BenchStep>> loadSteps(StringRef folder, const Manifest &manifest,
                                                 mlir::MLIRContext *context,
                                                 const Deadline &deadline) {
  std::vector<BenchStep> steps;
  const json::Array *listed = manifest.details.getArray("steps");
  if (!listed)
    return steps;
  for (const json::Value &entry : *listed) {
    auto step = loadStep(folder, manifest, entry.getAsObject(), steps.size(), context, deadline);
    if (!step)
      return step.takeError();
    steps.push_back(std::move(*step));
  }
  return steps;
}

} // namespace lockstep
