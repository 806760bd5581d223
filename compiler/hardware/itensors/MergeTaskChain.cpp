#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Merging.h"

using namespace mlir;

namespace lockstep::hardware {

#define GEN_PASS_DEF_MERGETASKCHAIN
#include "compiler/hardware/TensorPasses.h.inc"

namespace {

struct MergeTaskChain : impl::MergeTaskChainBase<MergeTaskChain> {
  using Base::Base;

  void runOnOperation() override {
    mergeTasks(getOperation(), [](const TaskUses &writer, const TaskUses &reader) {
      return writer.writes.size() == 1 && reader.reads.size() == 1;
    });
  }
};

} // namespace
} // namespace lockstep::hardware
