#include "sim/cpu/LoadedCode.h"

#include "semantics/ir/CToolchain.h"
#include "semantics/ir/Files.h"
#include "sim/cpu/HostFeatures.h"

#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>

namespace lockstep::cpu {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

/// C cannot call with a number of arguments that is known only at run time.
static std::string printTrampoline(StringRef symbol, size_t count) {
  std::vector<std::string> arguments;
  for (size_t position : llvm::seq(count))
    arguments.push_back(llvm::formatv("arguments[{0}]", position));
  return llvm::formatv("void {0}({1});\nvoid lockstepCall(void *const *arguments) {{ {0}({2}); }\n",
                       symbol, llvm::join(std::vector<StringRef>(count, "void *"), ", "),
                       llvm::join(arguments, ", "));
}

static llvm::Expected<std::shared_ptr<void>> linkAndOpen(StringRef folder, const Manifest &manifest,
                                                         StringRef object, StringRef trampoline) {
  auto compiler = findCCompiler(llvm::Triple(llvm::sys::getProcessTriple()).getArch());
  auto scratch = compiler ? ScratchFolder::create() : compiler.takeError();
  if (!scratch)
    return scratch.takeError();
  std::string source = joinPath(scratch->path(), "call.c");
  std::string path = joinPath(scratch->path(), "program.so");
  if (llvm::Error error = writeFile(source, trampoline))
    return error;
  if (llvm::Error error = linkFolder({*compiler, "-shared", "-fPIC", "-Wl,-Bsymbolic",
                                      "-Wl,-z,defs", source, ("./" + object).str(), "-o", path},
                                     folder, manifest, scratch->path(), {}))
    return error;
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeProblem(ProblemKind::Unavailable,
                       llvm::Twine("cannot load the compiled program: ") + dlerror());
  return std::shared_ptr<void>(library, dlclose);
}

/// `mapFile` would read a small file into memory that is not aligned enough.
static llvm::Expected<fs::mapped_file_region> mapWeights(StringRef path, const Manifest &manifest) {
  uint64_t size = 0;
  int descriptor = -1;
  std::error_code code = fs::file_size(path, size);
  code = code ? code : fs::openFileForRead(path, descriptor);
  if (code)
    return makeProblem(ProblemKind::BadInput, "cannot read the weights: " + code.message(), path);
  fs::mapped_file_region region(descriptor, fs::mapped_file_region::readonly, size, 0, code);
  std::ignore = fs::closeFile(descriptor);
  if (code || llvm::any_of(manifest.weights, [&](const ManifestBuffer &weight) {
        return std::cmp_greater(weight.offset.value_or(0) + weight.bytes, size);
      }))
    return makeProblem(ProblemKind::BadInput, "does not hold the manifest's weights", path);
  return region;
}

bool LoadedCode::suits(const Manifest &manifest) {
  std::optional<StringRef> triple = manifest.details.getString("triple");
  return triple && isHostArchitecture(llvm::Triple(*triple).getArch());
}

llvm::Expected<LoadedCode> LoadedCode::load(StringRef folder) {
  LoadedCode code;
  if (llvm::Error error = Manifest::read(folder).moveInto(code.manifest))
    return error;
  const Manifest &manifest = code.manifest;
  StringRef symbol = manifest.details.getString("symbol").value_or("");
  std::optional<StringRef> object = manifest.details.getString("object");
  const llvm::json::Value *updated = manifest.details.get("updated_inputs");
  llvm::json::Path::Root root;
  if (!suits(manifest) || !object || !updated || !fromJSON(*updated, code.updatedInputs, root) ||
      code.updatedInputs.size() > manifest.outputs.size() || manifest.workspace.size() != 1 ||
      !llvm::all_of(code.updatedInputs, [&](size_t at) { return at < manifest.inputs.size(); }) ||
      !llvm::all_of(symbol, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return makeProblem(ProblemKind::BadInput, "this folder was not compiled for this processor",
                       folder);
  if (llvm::Error error = checkHostFeatures(manifest))
    return error;

  if (std::optional<StringRef> file = manifest.details.getString("weights_file"))
    if (llvm::Error error = mapWeights(joinPath(folder, *file), manifest).moveInto(code.weights))
      return error;
  size_t count = manifest.inputs.size() + manifest.outputs.size() - code.updatedInputs.size() +
                 (code.weights ? 2 : 1);
  if (llvm::Error error = linkAndOpen(folder, manifest, *object, printTrampoline(symbol, count))
                              .moveInto(code.library))
    return error;
  code.entry = reinterpret_cast<decltype(code.entry)>(dlsym(code.library.get(), "lockstepCall"));
  constexpr size_t page = 4096;
  code.workspace.reset(
      std::aligned_alloc(page, llvm::alignTo(manifest.workspace.front().bytes + 1, page)),
      std::free);
  if (!code.workspace)
    return makeProblem(ProblemKind::Limit, "there is not enough memory for the workspace", folder);
  return code;
}

llvm::Error LoadedCode::call(llvm::ArrayRef<Buffer> buffers) {
  auto fits = [](const ManifestBuffer &needed, Buffer given) {
    return std::cmp_equal(needed.bytes, given.size());
  };
  if (!llvm::equal(llvm::concat<ManifestBuffer>(manifest.inputs, manifest.outputs), buffers, fits))
    return makeProblem(ProblemKind::BadInput, "the buffers are not those of the manifest");
  llvm::SmallVector<void *> arguments;
  for (Buffer buffer : buffers.drop_back(updatedInputs.size()))
    arguments.push_back(buffer.data());
  if (weights)
    arguments.push_back(const_cast<char *>(weights.const_data()));
  arguments.push_back(workspace.get());
  entry(arguments.data());
  for (auto [input, output] : llvm::zip(updatedInputs, buffers.take_back(updatedInputs.size())))
    llvm::copy(buffers[input].take_front(output.size()), output.begin());
  return llvm::Error::success();
}

} // namespace lockstep::cpu
