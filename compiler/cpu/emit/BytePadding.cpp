#include "compiler/cpu/emit/BytePadding.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace lockstep::cpu {

static constexpr int registerBytes = 64;

/// How many bytes `op` pads with the last of them, or 0 if it does something else.
static int paddedBytes(Instruction &op) {
  auto *shuffle = dyn_cast<ShuffleVectorInst>(&op);
  auto *narrow = shuffle ? dyn_cast<FixedVectorType>(op.getOperand(0)->getType()) : nullptr;
  if (!narrow || !narrow->getElementType()->isIntegerTy(8))
    return 0;
  auto bytes = static_cast<int>(narrow->getNumElements());
  auto padding = map_range(seq(registerBytes), [&](int lane) { return std::min(lane, bytes - 1); });
  bool pads = bytes > registerBytes / 2 && bytes < registerBytes &&
              equal(shuffle->getShuffleMask(), padding);
  return pads ? bytes : 0;
}

void padBytesBySelecting(Module &code) {
  for (Function &function : code)
    for (Instruction &op : make_early_inc_range(instructions(function))) {
      int bytes = paddedBytes(op);
      if (bytes == 0)
        continue;
      IRBuilder<> builder(&op);
      Value *narrow = op.getOperand(0);
      Value *wide = builder.CreateInsertVector(op.getType(), PoisonValue::get(op.getType()), narrow,
                                               uint64_t{0});
      Value *last =
          builder.CreateVectorSplat(registerBytes, builder.CreateExtractElement(narrow, bytes - 1));
      auto isOwn = map_to_vector(seq(registerBytes), [&](int lane) -> Constant * {
        return builder.getInt1(lane < bytes);
      });
      op.replaceAllUsesWith(builder.CreateSelect(ConstantVector::get(isOwn), wide, last));
      op.eraseFromParent();
    }
}

} // namespace lockstep::cpu
