#include "sim/device/Result.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/TensorFile.h"

namespace lockstep::device {

namespace json = llvm::json;
using llvm::StringRef;

/// Reads one of a bundle's JSON files with `read`, which gives false if a field is wrong.
static llvm::Error readFields(StringRef path, StringRef bundle,
                              llvm::function_ref<bool(json::ObjectMapper &)> read) {
  llvm::Error outside = checkInside(path, bundle);
  auto value = outside ? std::move(outside) : readJson(path);
  if (!value)
    return value.takeError();
  json::Path::Root root;
  json::ObjectMapper fields(*value, root);
  if (int64_t format = 0; !fields || !fields.map("format", format) || format != bundleFormat)
    return makeProblem(ProblemKind::BadInput,
                       "this Lockstep reads only bundles in format " + llvm::Twine(bundleFormat),
                       path);
  return read(fields) ? llvm::Error::success()
                      : makeProblem(ProblemKind::BadInput,
                                    "is damaged: " + llvm::toString(root.getError()), path);
}

llvm::Expected<BundleIndex> BundleIndex::read(StringRef bundle) {
  BundleIndex index;
  std::string path = joinPath(bundle, "bundle.json");
  if (llvm::Error error = readFields(path, bundle, [&](json::ObjectMapper &fields) {
        return fields.map("id", index.id) && fields.map("sets", index.sets);
      }))
    return error;
  if (index.sets.empty())
    return makeProblem(ProblemKind::BadInput, "is damaged: it lists no set of inputs", path);
  return index;
}

std::string compiledFolderIn(StringRef bundle) { return joinPath(bundle, "compiled"); }

llvm::Expected<std::vector<Tensor>> readRawTensors(StringRef bundle, const llvm::Twine &stem,
                                                   llvm::ArrayRef<ManifestBuffer> buffers,
                                                   mlir::MLIRContext *context) {
  std::vector<Tensor> tensors;
  for (auto [position, buffer] : llvm::enumerate(buffers)) {
    std::string path = joinPath(bundle, stem + llvm::Twine(position) + ".bin");
    llvm::Error outside = checkInside(path, bundle);
    auto file = outside ? std::move(outside) : readFile(path);
    auto type = file ? buffer.type(context) : file.takeError();
    if (!type)
      return type.takeError();
    std::optional<Tensor> tensor = tensorFromBytes(*type, (*file)->getBuffer());
    if (!tensor)
      return makeProblem(ProblemKind::BadInput, "has the wrong size; copy it again", path);
    tensors.push_back(std::move(*tensor));
  }
  return tensors;
}

namespace {

struct Playback : Executable {
  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> /*inputs*/, int /*repeat*/,
                                const Deadline & /*deadline*/) override {
    if (next == seconds.size()) {
      auto log = llvm::expectedToOptional(readFile(joinPath(bundle, "result/log.txt")));
      return makeProblem(ProblemKind::Crash,
                         "the program failed on the device: " +
                             (log ? (*log)->getBuffer().trim().take_back(1000) : ""));
    }
    RunResult result{.mode = mode, .seconds = seconds[next]};
    if (llvm::Error error = readRawTensors(bundle, "result/" + llvm::Twine(next++) + "/output_",
                                           manifest.outputs, context)
                                .moveInto(result.outputs))
      return error;
    if (const json::Array *steps = manifest.details.getArray("steps"))
      result.hostOps = llvm::count_if(*steps, [](const json::Value &step) {
        return step.getAsObject() && step.getAsObject()->get("host");
      });
    return result;
  }

  std::string bundle;
  Manifest manifest;
  mlir::MLIRContext *context = nullptr;
  RunMode mode = RunMode::Device;
  std::vector<double> seconds; ///< Of each set that ran to its end.
  size_t next = 0;
};

} // namespace

llvm::Expected<std::unique_ptr<Executable>> loadResult(StringRef bundle,
                                                       mlir::MLIRContext *context) {
  auto playback = std::make_unique<Playback>();
  playback->bundle = bundle;
  playback->context = context;
  auto index = BundleIndex::read(bundle);
  if (llvm::Error error =
          index ? Manifest::read(compiledFolderIn(bundle)).moveInto(playback->manifest)
                : index.takeError())
    return error;
  std::string path = joinPath(bundle, "result/result.json");
  if (!llvm::sys::fs::exists(path))
    return makeProblem(ProblemKind::BadInput,
                       "has no result; start its 'run' on the device, and copy 'result' back",
                       bundle);
  std::string id;
  std::string ran;
  if (llvm::Error error = readFields(path, bundle, [&](json::ObjectMapper &fields) {
        return fields.map("bundle", id) && fields.map("ran", ran) &&
               fields.map("seconds", playback->seconds);
      }))
    return error;
  if (id != index->id)
    return makeProblem(ProblemKind::BadInput, "is the result of another bundle", path);
  if (ran != "device")
    playback->mode = ran == "simulated" ? RunMode::Simulated : RunMode::Emulated;
  return playback;
}

} // namespace lockstep::device
