#include "sim/Sized.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Problem.h"
#include "semantics/ir/Sizes.h"

namespace lockstep {
namespace {

class Sized : public Executable {
public:
  Sized(std::unique_ptr<Executable> padded, RunTimeSizes sizes)
      : padded(std::move(padded)), sizes(std::move(sizes)) {}

  llvm::Expected<RunResult> run(llvm::ArrayRef<Tensor> inputs, int repeat,
                                const Deadline &deadline) override {
    auto values = sizes.measure(inputs);
    auto result =
        values ? padded->run(sizes.pad(inputs, *values), repeat, deadline) : values.takeError();
    if (!result)
      return result;
    sizes.crop(result->outputs, *values);
    for (RunResult::Route &route : result->otherRoutes)
      sizes.crop(route.outputs, *values);
    return result;
  }

private:
  std::unique_ptr<Executable> padded;
  RunTimeSizes sizes;
};

} // namespace

llvm::Expected<std::unique_ptr<Executable>> withRunTimeSizes(std::unique_ptr<Executable> padded,
                                                             llvm::StringRef folder) {
  auto manifest = Manifest::read(folder);
  if (!manifest)
    return manifest.takeError();
  const llvm::json::Value *json = manifest->details.get("sizes");
  if (!json)
    return padded;
  std::string path = joinPath(folder, "manifest.json");
  auto sizes = RunTimeSizes::fromJson(*json, path);
  if (!sizes)
    return sizes.takeError();
  auto most = llvm::map_to_vector(sizes->sizes, [](const auto &size) { return size.most; });
  bool fits = sizes->inputs.size() + most.size() == manifest->inputs.size();
  for (auto [shape, buffer] : llvm::zip(sizes->inputs, manifest->inputs))
    fits = fits && llvm::equal(RunTimeSizes::shapeAt(shape, most), buffer.shape);
  if (!fits)
    return makeProblem(ProblemKind::BadInput, "the sizes do not fit the inputs; compile again",
                       path);
  return std::make_unique<Sized>(std::move(padded), std::move(*sizes));
}

} // namespace lockstep
