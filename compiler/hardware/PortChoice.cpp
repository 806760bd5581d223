#include "compiler/hardware/PortChoice.h"

#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/StreamPasses.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_CHOOSEPORTS
#include "compiler/hardware/StreamPasses.h.inc"

static constexpr llvm::StringLiteral onChipAttribute = "lockstep.memory_on_chip";
static constexpr llvm::StringLiteral streamsAttribute = "lockstep.io_stream";

PortChoice PortChoice::of(Operation *op) {
  while (!isa<ModuleOp>(op) && op->getParentOp())
    op = op->getParentOp();
  return {op->hasAttr(onChipAttribute), op->hasAttr(streamsAttribute)};
}

namespace {

struct ChoosePorts : impl::ChoosePortsBase<ChoosePorts> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!llvm::is_contained<StringRef>({"", "external", "on-chip"}, memory) ||
        !llvm::is_contained<StringRef>({"", "memory", "stream"}, io)) {
      emitError(module.getLoc(), "'memory' needs external or on-chip, and 'io' memory or stream");
      return signalPassFailure();
    }
    PortChoice earlier = PortChoice::of(module);
    PortChoice chosen{memory.empty() ? earlier.isOnChip : memory == "on-chip",
                      io.empty() ? earlier.streamsIo : io == "stream"};
    if (chosen != earlier && module->hasAttr(boardAttribute)) {
      emitError(module.getLoc()) << "this program is already lowered for --memory "
                                 << (earlier.isOnChip ? "on-chip" : "external") << " and --io "
                                 << (earlier.streamsIo ? "stream" : "memory")
                                 << "; name those, or start from the source";
      return signalPassFailure();
    }
    for (auto [name, isSet] :
         {std::pair(onChipAttribute, chosen.isOnChip), {streamsAttribute, chosen.streamsIo}})
      if (isSet)
        module->setAttr(name, UnitAttr::get(&getContext()));
      else
        module->removeAttr(name);
  }
};

} // namespace
} // namespace lockstep::hardware
