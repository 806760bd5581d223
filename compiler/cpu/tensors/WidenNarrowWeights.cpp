#include "compiler/cpu/Passes.h"
#include "compiler/cpu/kernels/ConstantTable.h"

using namespace mlir;

namespace lockstep::cpu {

#define GEN_PASS_DEF_WIDENNARROWWEIGHTS
#include "compiler/cpu/Passes.h.inc"

namespace {

struct WidenNarrowWeights : impl::WidenNarrowWeightsBase<WidenNarrowWeights> {
  void runOnOperation() override {
    std::array<DenseMap<Value, Value>, 2> widened; // By signedness.
    for (linalg::GenericOp op : outermostGenerics(getOperation())) {
      for (OpOperand *input : op.getDpsInputOperands()) {
        BlockArgument element = op.getMatchingBlockArgument(input);
        Operation *user = element.hasOneUse() ? *element.user_begin() : nullptr;
        if (!isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(user) ||
            elementBits(user->getResult(0).getType()) <= 8)
          continue;
        bool isSigned = isa<arith::ExtSIOp>(user);
        Value &bytes = widened[isSigned][input->get()];
        bytes = bytes ? bytes : ConstantTable::widenedToBytes(input->get(), isSigned);
        if (!bytes)
          continue;
        input->set(bytes);
        element.setType(IntegerType::get(&getContext(), 8));
      }
    }
  }
};

} // namespace

} // namespace lockstep::cpu
