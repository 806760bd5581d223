#include "compiler/sizes/SizedTarget.h"

#include "compiler/tosa/TosaStep.h"
#include "semantics/ir/Manifest.h"
#include "semantics/ir/Sizes.h"

using namespace mlir;

namespace lockstep::sizes {

llvm::Expected<std::vector<Step>> paddingSteps(ModuleOp module, StringRef entry) {
  auto function = findEntry(module, entry);
  auto declared = function ? RunTimeSizes::of(*function) : function.takeError();
  if (!declared)
    return declared.takeError();
  std::vector<Step> steps;
  if (declared->sizes.empty() || declared->isPadded)
    return steps;
  if (std::optional<Step> step = tosaStep(module, "sizes"))
    steps.push_back(*step);
  steps.push_back(Step::of("sizes", "lockstep-bound-sizes{entry=" + quoteOption(entry) + "}"));
  return steps;
}

namespace {

class SizedTarget : public Target {
public:
  explicit SizedTarget(const Target &inner) : inner(inner) {}

  StringRef name() const override { return inner.name(); }

  std::vector<std::string> builtIns(const CompileOptions &options) const override {
    return inner.builtIns(options);
  }

  llvm::Expected<std::vector<Step>> steps(ModuleOp module,
                                          const CompileOptions &options) const override {
    auto steps = paddingSteps(module, options.entry);
    if (!steps || steps->empty())
      return steps ? inner.steps(module, options) : steps.takeError();
    OwningOpRef<ModuleOp> padded = module.clone();
    for (const Step &step : *steps)
      if (llvm::Error error = runStep(*padded, step))
        return error;
    auto rest = inner.steps(*padded, options);
    if (!rest)
      return rest;
    llvm::append_range(*steps, *rest);
    return steps;
  }

  llvm::Error emit(ModuleOp module, const CompileOptions &options,
                   StringRef folder) const override {
    if (llvm::Error error = inner.emit(module, options, folder))
      return error;
    if (!module->hasAttr(paddedAttribute))
      return llvm::Error::success();
    auto entry = findEntry(module, options.entry);
    auto sizes = entry ? RunTimeSizes::of(*entry) : entry.takeError();
    auto manifest = sizes ? Manifest::read(folder) : sizes.takeError();
    if (!manifest)
      return manifest.takeError();
    manifest->details["sizes"] = sizes->toJson();
    return manifest->write(folder);
  }

private:
  const Target &inner;
};

} // namespace

std::unique_ptr<Target> withRunTimeSizes(const Target &inner) {
  return std::make_unique<SizedTarget>(inner);
}

} // namespace lockstep::sizes
