#include "golden/quantize/Watch.h"

#include "golden/HostCalls.h"

using namespace mlir;

namespace lockstep::quantize {

Watch::Watch(const Case &source, ModuleOp module, ArrayRef<Value> values, const Viewer &viewer)
    : source(source), options(source.interpreterOptions()) {
  IRMapping copies;
  copy = cast<ModuleOp>(module->clone(copies));
  for (auto [position, value] : llvm::enumerate(values)) {
    ImplicitLocOpBuilder builder(value.getLoc(), module.getContext());
    builder.setInsertionPointAfterValue(copies.lookup(value));
    auto show = [viewer, position](ArrayRef<Tensor> seen) -> llvm::Expected<std::vector<Tensor>> {
      viewer(position, seen[0]);
      return std::vector<Tensor>();
    };
    callHost(builder, copies.lookup(value), {}, show, options);
  }
}

llvm::Expected<std::vector<Tensor>> Watch::run(ArrayRef<Tensor> inputs) {
  options.deadline = source.options.deadline();
  return interpret(*copy, inputs, options);
}

} // namespace lockstep::quantize
