#include "golden/device/Bundle.h"

#include "golden/Assets.h"
#include "golden/batch/Batch.h"
#include "golden/cases/Reproducer.h"
#include "golden/commands/CompiledFolder.h"
#include "golden/passes/UserPasses.h"
#include "semantics/ir/CToolchain.h"
#include "semantics/ir/Process.h"
#include "semantics/ir/Sizes.h"
#include "sim/device/Result.h"

#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace lockstep {

namespace fs = llvm::sys::fs;
namespace json = llvm::json;

static llvm::Expected<RunTimeSizes> sizesOf(const Manifest &manifest, StringRef folder) {
  const json::Value *recorded = manifest.details.get("sizes");
  return recorded ? RunTimeSizes::fromJson(*recorded, folder) : RunTimeSizes();
}

/// As the judge takes it.
static std::string judgedType(Type element) {
  if (element.isF16() || element.isBF16() || element.isF32() || element.isF64())
    return llvm::formatv("{0}", element);
  return "i" + std::to_string(elementBits(element));
}

namespace {

class BundleWriter {
public:
  BundleWriter(const BundleContents &contents, StringRef folder)
      : contents(contents), options(contents.source.options), folder(folder),
        compiled(device::compiledFolderIn(folder)) {}

  llvm::Error write() {
    llvm::Error error = writeCode();
    if (llvm::Error failure =
            error ? std::move(error) : Manifest::read(compiled).moveInto(manifest))
      return failure;
    if (llvm::Error failure = sizesOf(manifest, compiled).moveInto(sizes))
      return failure;
    for (const char *name : {"run", "judge.c"})
      if (llvm::Error failure =
              writeFile(joinPath(folder, name), assetText(std::string("bundle/") + name)))
        return failure;
    std::ignore =
        fs::setPermissions(joinPath(folder, "run"), fs::all_read | fs::all_exe | fs::owner_write);
    if (llvm::Error failure = prepareTarget())
      return failure;
    for (size_t set = 0; set < contents.reference.sets().size(); ++set)
      if (llvm::Error failure = writeSet(set))
        return failure;
    llvm::Error failure = writeChecksums();
    return failure ? std::move(failure) : writeIndex();
  }

private:
  llvm::Error refuse(const Twine &cause) const {
    return makeProblem(ProblemKind::Unsupported, cause, contents.source.name);
  }

  llvm::Error writeCode() const {
    if (!options.compiledFolder.empty())
      return copyFolder(options.compiledFolder, compiled, {folder});
    CaseFiles files = contents.source;
    files.options.outputFolder = compiled;
    auto copy = Case::of(files, contents.source.module.get().clone());
    return copy ? writeCompiledFolder(*copy, contents.target, contents.lowering) : copy.takeError();
  }

  llvm::Error prepareTarget() {
    if (manifest.target == "rtl" || manifest.target == "hls")
      return addDeviceBinaries();
    if (!options.xclbins.empty())
      return makeProblem(ProblemKind::BadInput, "'--xclbin' is for the paths rtl and hls");
    if (manifest.target != "cuda")
      return linkPrograms();
    arch = manifest.details.getString("arch").value_or("");
    return manifest.details.get("linked_ptx") || !options.extensions.hooks.empty()
               ? refuse("a CUDA bundle takes no linked modules or hooks")
               : llvm::Error::success();
  }

  /// They are static, so that the device needs no compiler and no library.
  llvm::Error linkPrograms() {
    llvm::Triple::ArchType architecture =
        llvm::Triple(manifest.details.getString("triple").value_or("")).getArch();
    arch = llvm::Triple::getArchTypeName(architecture);
    auto compiler = findCCompiler(architecture);
    auto scratch = compiler ? ScratchFolder::create() : compiler.takeError();
    if (!scratch)
      return scratch.takeError();
    auto file = [&](StringRef key) {
      return "./" + manifest.details.getString(key).value_or("").str();
    };
    Deadline deadline = options.deadline();
    if (llvm::Error error =
            linkFolder({*compiler, file("driver"), file("object"), "-static", "-o", "../program"},
                       compiled, manifest, scratch->path(), deadline))
      return error;
    auto built = runCommand(
        {{*compiler, "-O2", "-static", "judge.c", "-o", "judge", "-lm"}, folder, deadline});
    if (!built || built->exitCode == 0)
      return built.takeError();
    return makeProblem(ProblemKind::Unavailable, "cannot build a static program: " + built->output);
  }

  llvm::Error addDeviceBinaries() const {
    const json::Object *vitis = manifest.details.getObject("vitis");
    const json::Array *binaries = vitis ? vitis->getArray("binaries") : nullptr;
    if (!binaries)
      return refuse(
          "this design has no host for a board: " +
          (vitis ? vitis->getString("unavailable").value_or("") : "its layers are shared"));
    if (options.xclbins.empty())
      return llvm::Error::success();
    if (options.xclbins.size() != binaries->size())
      return makeProblem(
          ProblemKind::BadInput,
          llvm::formatv("'--xclbin' is needed once for each of the design's {0} kernels",
                        binaries->size()));
    std::string place = joinPath(compiled, "build/device");
    for (auto [file, binary] : llvm::zip(options.xclbins, *binaries)) {
      const json::Object *fields = binary.getAsObject();
      StringRef kernel = fields ? fields->getString("kernel").value_or("") : "";
      if (llvm::Error error =
              copyFile(file, joinPath(place, llvm::sys::path::filename(kernel) + ".xclbin")))
        return error;
    }
    std::string weights = joinPath(compiled, "weights.bin");
    return fs::exists(weights) ? copyFile(weights, joinPath(place, "weights.bin"))
                               : llvm::Error::success();
  }

  llvm::Error writeRaw(size_t set, StringRef stem, ArrayRef<Tensor> tensors) const {
    for (auto [position, tensor] : llvm::enumerate(tensors))
      if (llvm::Error error = writeFile(
              joinPath(folder, llvm::formatv("sets/{0}/{1}_{2}.bin", set, stem, position)),
              llvm::toStringRef(tensor.bytes())))
        return error;
    return llvm::Error::success();
  }

  /// Compiled code has the largest shapes, with zeros beyond the run-time sizes.
  Tensor padOutput(size_t position, const Tensor &tensor) const {
    if (sizes.sizes.empty())
      return tensor;
    RunTimeSizes one = sizes;
    one.inputs = {sizes.outputs[position]};
    return one.pad(tensor, {}).front();
  }

  llvm::Error writeBounds(size_t set, size_t output) const {
    auto bounds = contents.reference.boundsOf(set, output, contents.leeway);
    if (!bounds || bounds->empty())
      return bounds.takeError();
    auto padded =
        llvm::map_to_vector(*bounds, [&](const Tensor &each) { return padOutput(output, each); });
    return writeFile(joinPath(folder, llvm::formatv("sets/{0}/output_{1}.bounds", set, output)),
                     [&](llvm::raw_ostream &os) {
                       for (int64_t element = 0; element < padded.front().size(); ++element)
                         for (const Tensor &each : padded)
                           os << llvm::toStringRef(
                               each.bytes().slice(element * sizeof(double), sizeof(double)));
                     });
  }

  llvm::Error writeSet(size_t set) const {
    ArrayRef<Tensor> inputs = contents.reference.sets()[set].inputs;
    auto values = sizes.sizes.empty() ? RunTimeSizes::Values() : sizes.measure(inputs);
    if (llvm::Error error =
            values ? writeRaw(set, "input",
                              values->empty() ? inputs.vec() : sizes.pad(inputs, *values))
                   : values.takeError())
      return error;
    if (!contents.golden || !contents.reference.isJudged(set, contents.leeway))
      return writeFile(joinPath(folder, llvm::formatv("sets/{0}/unjudged", set)), "");
    std::vector<Tensor> golden;
    for (auto [output, tensor] : llvm::enumerate((*contents.golden)[set])) {
      golden.push_back(padOutput(output, tensor));
      if (llvm::Error error = writeBounds(set, output))
        return error;
    }
    return writeRaw(set, "output", golden);
  }

  /// Of what nobody edits, so that a bad copy is not taken for a fault of the program.
  llvm::Error writeChecksums() const {
    auto summed = runCommand({{"/bin/sh", "-c",
                               "for file in program judge compiled/weights.bin sets/*/*; do "
                               R"([ ! -f "$file" ] || cksum "$file" || exit; done >checksums)"},
                              folder,
                              options.deadline()});
    if (!summed || summed->exitCode == 0)
      return summed.takeError();
    return makeProblem(ProblemKind::BadInput, "cannot write the checksums: " + summed->output,
                       folder);
  }

  llvm::Error writeIndex() const {
    std::string id = llvm::utohexstr(llvm::xxh3_64bits(identityOfPath(folder)), /*LowerCase=*/true);
    std::vector<std::string> names;
    for (const InputSet &set : contents.reference.sets())
      names.push_back(set.name);
    std::vector<std::string> outputs;
    for (auto [position, type] : llvm::enumerate(contents.source.signature.outputs))
      outputs.push_back(std::to_string(position) + ":" + judgedType(type.getElementType()));
    auto inputs = llvm::map_to_vector(llvm::seq(manifest.inputs.size()),
                                      [](size_t n) { return std::to_string(n); });
    bool isBoard = manifest.details.get("vitis") != nullptr;
    std::vector<std::pair<StringRef, std::string>> settings{
        {"id", id},
        {"target", manifest.target},
        {"arch", arch},
        {"sets", llvm::join(names, " ")},
        {"inputs", llvm::join(inputs, " ")},
        {"outputs", llvm::join(outputs, " ")},
        {"weights", isBoard ? "" : manifest.details.getString("weights_file").value_or("").str()},
        {"estimate", contents.estimatedSeconds
                         ? llvm::formatv("{0:f9}", *contents.estimatedSeconds).str()
                         : ""}};
    if (llvm::Error error = writeFile(joinPath(folder, "settings.sh"), [&](llvm::raw_ostream &os) {
          for (const auto &[name, value] : settings)
            os << name << '=' << (value.empty() ? "" : quoteForShell(value)) << '\n';
        }))
      return error;
    json::Object index{
        {"format", device::bundleFormat}, {"id", id}, {"target", manifest.target}, {"sets", names}};
    return writeFile(joinPath(folder, "bundle.json"),
                     llvm::formatv("{0:2}\n", json::Value(std::move(index))).str());
  }

  const BundleContents &contents;
  const Options &options;
  std::string folder, compiled;
  Manifest manifest;
  RunTimeSizes sizes;
  std::string arch; ///< As qemu or nvcc names it.
};

} // namespace

static bool isBundleFile(StringRef name) {
  return llvm::is_contained({"bundle.json", "checksums", "settings.sh", "run", "program", "judge",
                             "judge.c", "compiled", "sets", "result"},
                            name);
}

llvm::Error checkReplacesBundle(StringRef folder) {
  if (fs::exists(joinPath(folder, "bundle.json")) ||
      llvm::none_of(listFolder(folder),
                    [](StringRef path) { return isBundleFile(llvm::sys::path::filename(path)); }))
    return llvm::Error::success();
  return makeProblem(ProblemKind::BadInput,
                     "this would overwrite files that are no bundle's; name another folder",
                     folder);
}

llvm::Error writeBundle(const BundleContents &contents, StringRef folder) {
  contents.source.announce(contents.target.name(), "bundling");
  auto staged = StagedFolder::create(folder);
  llvm::Error error = staged ? BundleWriter(contents, staged->path()).write() : staged.takeError();
  return error ? std::move(error) : staged->publish(isBundleFile);
}

llvm::Expected<std::vector<InputSet>> readBundledInputs(StringRef folder, MLIRContext *context) {
  auto index = device::BundleIndex::read(folder);
  auto manifest = index ? Manifest::read(device::compiledFolderIn(folder)) : index.takeError();
  auto sizes = manifest ? sizesOf(*manifest, folder) : manifest.takeError();
  if (!sizes)
    return sizes.takeError();
  sizes->outputs = sizes->inputs;
  std::vector<InputSet> sets;
  for (auto [number, name] : llvm::enumerate(index->sets)) {
    std::vector<Tensor> &inputs = sets.emplace_back(name).inputs;
    if (llvm::Error error = device::readRawTensors(folder, "sets/" + Twine(number) + "/input_",
                                                   manifest->inputs, context)
                                .moveInto(inputs))
      return error;
    // The run-time sizes follow the program's own inputs.
    RunTimeSizes::Values values;
    for (const Tensor &size : ArrayRef(inputs).take_back(sizes->sizes.size()))
      values.push_back(size.size() == 1 ? size.bits(0).getSExtValue() : 0);
    inputs.resize(inputs.size() - values.size());
    sizes->crop(inputs, values);
  }
  return sets;
}

} // namespace lockstep
