#include "python/native/Sessions.h"

#include "compiler/quantize/Interface.h"
#include "golden/Context.h"
#include "golden/cases/Reproducer.h"
#include "golden/judge/Backend.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/TensorFile.h"

using namespace mlir;

namespace lockstep::python {

llvm::Expected<std::map<std::string, std::string>>
rewriteProgram(StringRef source, StringRef pipeline, StringRef destination) {
  std::unique_ptr<MLIRContext> context = createContext();
  auto module = loadProgram(source, context.get());
  if (!module)
    return module.takeError();
  if (!pipeline.empty())
    if (llvm::Error error = runStep(**module, Step::of("", pipeline)))
      return error;
  if (!destination.empty())
    if (llvm::Error error = writeProgram(destination, **module))
      return error;

  std::map<std::string, std::string> sequences;
  (*module)->walk([&](FunctionOpInterface function) {
    if (function->getName().getStringRef() != "transform.named_sequence")
      return;
    std::string text;
    llvm::raw_string_ostream os(text);
    function->print(os, OpPrintingFlags().useLocalScope());
    sequences.try_emplace(function.getName().str(), text);
  });
  return sequences;
}

static llvm::Expected<std::vector<Tensor>> readInputs(Files files, ArrayRef<RankedTensorType> types,
                                                      bool cast) {
  if (files.size() != types.size())
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("the program takes {0} inputs, and {1} were given",
                                     types.size(), files.size()));
  std::vector<Tensor> inputs;
  for (auto [file, type] : llvm::zip(files, types))
    if (llvm::Error error = readTensor(file, type, cast).moveInto(inputs.emplace_back()))
      return error;
  return inputs;
}

llvm::Expected<OpenCase> OpenCase::load(StringRef program, const Options &options) {
  OpenCase open;
  open.context = createContext();
  if (llvm::Error error = Case::load(program, options, open.context.get()).moveInto(open.source))
    return error;
  return open;
}

llvm::Expected<std::string> OpenCase::quantization() const {
  auto interface = quantize::Interface::of(*source.module);
  if (!interface)
    return interface.takeError();
  return llvm::formatv("{0}", interface->outputs.empty() ? nullptr : interface->toJson()).str();
}

llvm::Error OpenCase::saveTensors(StringRef folder) const {
  auto save = [&](StringRef prefix,
                  llvm::Expected<std::vector<std::optional<Tensor>>> tensors) -> llvm::Error {
    if (!tensors)
      return tensors.takeError();
    for (auto [position, tensor] : llvm::enumerate(*tensors))
      if (llvm::Error error =
              tensor ? writeTensor(joinPath(folder, prefix + Twine(position) + ".npy"), *tensor)
                     : llvm::Error::success())
        return error;
    return llvm::Error::success();
  };
  if (llvm::Error error = save("input_", source.readInputs()))
    return error;
  return save("output_", source.readExpected());
}

llvm::Error OpenCase::interpret(Files inputs, bool cast, StringRef folder) const {
  auto tensors = readInputs(inputs, source.signature.inputs, cast);
  auto outputs = tensors
                     ? lockstep::interpret(*source.module, *tensors, source.interpreterOptions())
                     : tensors.takeError();
  return outputs ? writeTensors(folder, "output", *outputs) : outputs.takeError();
}

llvm::Expected<OpenFolder> OpenFolder::load(StringRef folder) {
  OpenFolder open;
  open.context = createContext();
  auto manifest = Manifest::read(folder);
  auto runner = manifest ? runnerOf(manifest->target) : manifest.takeError();
  if (!runner)
    return runner.takeError();
  for (const ManifestBuffer &input : manifest->inputs)
    if (llvm::Error error = input.type(open.context.get()).moveInto(open.inputTypes.emplace_back()))
      return error;
  if (llvm::Error error = (*runner)->load(folder, open.context.get(), {}).moveInto(open.executable))
    return error;
  return open;
}

llvm::Expected<std::optional<int64_t>> OpenFolder::run(Files inputs, bool cast, StringRef folder) {
  auto tensors = readInputs(inputs, inputTypes, cast);
  auto result = tensors ? executable->run(*tensors, /*repeat=*/1, {}) : tensors.takeError();
  if (llvm::Error error =
          result ? writeTensors(folder, "output", result->outputs) : result.takeError())
    return error;
  return result->cycles;
}

} // namespace lockstep::python
