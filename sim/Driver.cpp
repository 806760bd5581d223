#include "sim/Driver.h"

#include "semantics/ir/TensorFile.h"

#include <filesystem>

using llvm::StringRef;

namespace lockstep {

llvm::Expected<Driver> Driver::open(StringRef folder, mlir::MLIRContext *context) {
  auto manifest = Manifest::read(folder);
  auto scratch = manifest ? ScratchFolder::create() : manifest.takeError();
  if (!scratch)
    return scratch.takeError();
  std::string weights;
  if (std::optional<StringRef> name = manifest->details.getString("weights_file"))
    weights = std::filesystem::absolute(joinPath(folder, *name));
  return Driver{std::move(*scratch), std::move(*manifest), weights, context};
}

static llvm::Expected<Tensor> readOutput(StringRef path, size_t position,
                                         mlir::RankedTensorType type) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  if (std::optional<Tensor> output = tensorFromBytes(type, (*file)->getBuffer()))
    return std::move(*output);
  return makeProblem(ProblemKind::Crash,
                     llvm::formatv("output {0} has {1} bytes, and the manifest gives it {2}",
                                   position, (*file)->getBufferSize(),
                                   type.getNumElements() * elementBytes(type.getElementType())));
}

llvm::Expected<RunResult>
Driver::run(std::vector<std::string> command, llvm::ArrayRef<Tensor> inputs, int repeat,
            const Deadline &deadline,
            llvm::function_ref<llvm::Error(const CommandResult &)> explain) const {
  auto filePath = [&](StringRef stem, size_t position) {
    return joinPath(scratch.path(), stem + llvm::Twine(position));
  };
  command.push_back(std::to_string(std::max(repeat, 1)));
  for (auto [position, input] : llvm::enumerate(inputs)) {
    command.push_back(filePath("input_", position));
    if (llvm::Error error = writeFile(command.back(), llvm::toStringRef(input.bytes())))
      return error;
  }
  for (size_t position = 0; position < manifest.outputs.size(); ++position)
    command.push_back(filePath("output_", position));
  if (!weightsPath.empty())
    command.push_back(weightsPath);

  auto finished = runCommand({command, scratch.path().str(), deadline});
  if (!finished)
    return finished.takeError();
  if (finished->exitCode != 0)
    return explain(*finished);
  RunResult result;
  StringRef printed = StringRef(finished->output).trim();
  if (printed.substr(printed.rfind('\n') + 1).getAsDouble(result.seconds))
    return makeProblem(ProblemKind::Crash, "the compiled program ended without giving its time");
  if (const llvm::json::Array *layers = manifest.details.getArray("profile")) {
    auto lines = llvm::to_vector(llvm::split(printed, '\n'));
    lines.pop_back();
    for (auto [layer, line] : llvm::zip(*layers, llvm::ArrayRef(lines).take_back(layers->size())))
      std::ignore =
          line.getAsDouble(result.profile.emplace_back(layer.getAsString().value_or(""), 0).second);
  }
  for (auto [position, buffer] : llvm::enumerate(manifest.outputs)) {
    auto type = buffer.type(context);
    auto output =
        type ? readOutput(filePath("output_", position), position, *type) : type.takeError();
    if (!output)
      return output.takeError();
    result.outputs.push_back(std::move(*output));
  }
  return result;
}

} // namespace lockstep
