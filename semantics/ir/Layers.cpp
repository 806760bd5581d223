#include "semantics/ir/Layers.h"

using namespace mlir;

namespace lockstep {

StringRef layerOf(Location location) {
  auto name = location->findInstanceOf<NameLoc>();
  if (!name)
    return {};
  // Passes put names of their own around the source's.
  StringRef inner = layerOf(name.getChildLoc());
  return inner.empty() ? name.getName().getValue() : inner;
}

OwningOpRef<ModuleOp> copyWithOnlyLayers(ModuleOp module) {
  auto stopAtLayer = [](Operation *op) {
    return layerOf(op->getLoc()).empty() ? WalkResult::advance() : WalkResult::interrupt();
  };
  if (!module.walk(stopAtLayer).wasInterrupted())
    return nullptr;
  OwningOpRef<ModuleOp> copy = module.clone();
  Location unknown = UnknownLoc::get(module.getContext());
  copy->walk([&](Operation *op) {
    StringRef layer = layerOf(op->getLoc());
    op->setLoc(layer.empty() ? unknown : NameLoc::get(StringAttr::get(op->getContext(), layer)));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(unknown);
  });
  return copy;
}

} // namespace lockstep
