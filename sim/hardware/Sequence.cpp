#include "sim/hardware/Sequence.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/TensorFile.h"
#include "sim/hardware/Steps.h"

#include "llvm/ADT/StringSet.h"

namespace lockstep {

namespace json = llvm::json;
using llvm::StringRef;

bool hasParts(StringRef folder) {
  auto manifest = llvm::expectedToOptional(Manifest::read(folder));
  return manifest && manifest->details.get("parts");
}

namespace {

class Sequence : public Executable {
public:
  Sequence(const Runner &runner, StringRef folder, Manifest manifest, mlir::MLIRContext *context)
      : runner(runner), folder(folder), manifest(std::move(manifest)), context(context) {}

  llvm::Error load(StringRef waveform, const Deadline &deadline) {
    const json::Array *steps = manifest.details.getArray("steps");
    if (!steps)
      return refuse("needs 'steps'");
    if (llvm::Error error = loadWeights())
      return error;
    llvm::StringSet<> known;
    for (const ManifestBuffer &given :
         llvm::concat<ManifestBuffer>(manifest.inputs, manifest.weights))
      known.insert(given.name);
    auto isKnown = [&](const ManifestBuffer &buffer) { return known.contains(buffer.name); };
    for (const json::Value &step : *steps) {
      if (llvm::Error error = addCall(step.getAsObject(), waveform, deadline))
        return error;
      if (!llvm::all_of(calls.back().inputs, isKnown))
        return refuse("has a step that reads what no earlier one wrote");
      for (const ManifestBuffer &output : calls.back().outputs)
        known.insert(output.name);
    }
    return llvm::all_of(manifest.outputs, isKnown) ? llvm::Error::success()
                                                   : refuse("has an output that no step writes");
  }

  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                const Deadline &deadline) override {
    for (auto [buffer, input] : llvm::zip(manifest.inputs, inputs))
      tensors[buffer.name] = input;
    auto fetch = [&](const ManifestBuffer &buffer) { return tensors[buffer.name]; };
    // One cycle counts between each two kernels.
    RunResult whole{.mode = RunMode::Simulated, .cycles = -1};
    for (const Call &call : calls) {
      auto result = call.part->run(llvm::map_to_vector(call.inputs, fetch), repeat, deadline);
      if (!result)
        return result;
      for (auto [buffer, output] : llvm::zip(call.outputs, result->outputs))
        tensors[buffer.name] = std::move(output);
      whole.seconds += result->seconds;
      whole.cycles = whole.cycles.value_or(0) + result->cycles.value_or(0) + 1;
      whole.hostOps += result->hostOps;
    }
    llvm::append_range(whole.outputs, llvm::map_range(manifest.outputs, fetch));
    return whole;
  }

private:
  struct Call {
    Executable *part;
    std::vector<ManifestBuffer> inputs, outputs;
  };

  llvm::Error refuse(StringRef cause) const {
    return makeProblem(ProblemKind::BadInput, cause + "; compile again",
                       joinPath(folder, "manifest.json"));
  }

  llvm::Error loadWeights() {
    std::string path = joinPath(folder, manifest.details.getString("weights_file").value_or(""));
    llvm::Error outside = checkInside(path, folder);
    auto file = outside ? std::move(outside) : mapFile(path);
    if (!file)
      return file.takeError();
    for (const ManifestBuffer &weight : manifest.weights) {
      auto type = weight.type(context);
      if (!type)
        return type.takeError();
      StringRef bytes = (*file)->getBuffer().substr(weight.offset.value_or(0), weight.bytes);
      std::optional<Tensor> tensor = tensorFromBytes(*type, bytes);
      if (!tensor)
        return makeProblem(ProblemKind::BadInput,
                           "does not hold all of '" + weight.name + "'; compile again", path);
      tensors[weight.name] = std::move(*tensor);
    }
    return llvm::Error::success();
  }

  /// The first part writes the waveform under its own name, and the others with their numbers.
  std::string waveformOfNext(StringRef wanted) const {
    StringRef extension = llvm::sys::path::extension(wanted);
    if (wanted.empty() || parts.size() == 1)
      return wanted.str();
    return llvm::formatv("{0}_part{1}{2}", wanted.drop_back(extension.size()), parts.size() - 1,
                         extension);
  }

  llvm::Error addCall(const json::Object *fields, StringRef waveform, const Deadline &deadline) {
    std::optional<StringRef> name = fields ? fields->getString("part") : std::nullopt;
    if (!name)
      return refuse("needs a 'part' in each step");
    auto &[path, part] = *parts.try_emplace(joinPath(folder, *name)).first;
    llvm::Error outside = checkInside(path, folder);
    auto own = outside ? std::move(outside) : Manifest::read(path);
    if (!own)
      return own.takeError();
    auto inputs = findTensors(manifest, fields->getArray("inputs"), own->inputs);
    auto outputs = findTensors(manifest, fields->getArray("outputs"), own->outputs);
    if (!inputs || !outputs || hasParts(path))
      return refuse("has a step whose 'inputs' and 'outputs' are not those of its part");
    if (!part)
      if (llvm::Error error =
              runner.loadWithWaveform(path, waveformOfNext(waveform), context, deadline)
                  .moveInto(part))
        return error;
    calls.push_back({part.get(), std::move(*inputs), std::move(*outputs)});
    return llvm::Error::success();
  }

  const Runner &runner;
  std::string folder;
  Manifest manifest;
  mlir::MLIRContext *context;
  std::map<std::string, std::unique_ptr<Executable>> parts;
  std::vector<Call> calls;
  llvm::StringMap<Tensor> tensors;
};

} // namespace

llvm::Expected<std::unique_ptr<Executable>> loadSequence(const Runner &runner, StringRef folder,
                                                         StringRef waveform,
                                                         mlir::MLIRContext *context,
                                                         const Deadline &deadline) {
  auto manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  auto sequence = std::make_unique<Sequence>(runner, folder, std::move(*manifest), context);
  if (llvm::Error error = sequence->load(waveform, deadline))
    return error;
  return sequence;
}

} // namespace lockstep
