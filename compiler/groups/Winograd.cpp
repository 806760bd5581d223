#include "compiler/groups/Winograd.h"

#include "compiler/Remarks.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::groups {

WinogradForm WinogradForm::of(int64_t tile) {
  // clang-format off
  if (tile == 2)
    return {.tile = 2, .filterScale = 2,
            .filter = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}},
            .input = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}},
            .output = {{1, 1, 1, 0}, {0, 1, -1, -1}}};
  return {.tile = 4, .filterScale = 24,
          .filter = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 24}},
          .input = {{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
                    {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}},
          .output = {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0},
                     {0, 1, -1, 8, -8, 1}}};
  // clang-format on
}

bool hasUnitWindows(const Group &group, const Convolution &convolution) {
  return llvm::all_of(convolution.windows, [&](const Convolution::Window &window) {
    return group.loops.extents[window.filter] == 3 && window.stride == 1 && window.dilation == 1;
  });
}

static bool hasDigitsToSpare(linalg::GenericOp op) {
  Type element = getElementTypeOrSelf(op.getResult(0));
  return (element.isF32() || element.isF64()) && llvm::all_of(op.getOperandTypes(), [&](Type type) {
           return getElementTypeOrSelf(type) == element;
         });
}

LogicalResult offerWinograd(ModuleOp module, bool always,
                            function_ref<bool(const Group &, const Convolution &)> replace) {
  int replaced = 0;
  bool isOffered = false;
  for (linalg::GenericOp op : outermostGenerics(module)) {
    std::optional<Convolution> convolution = Convolution::of(op);
    std::optional<Group> group = convolution ? Group::of(op) : std::nullopt;
    if (!group || !op.hasPureTensorSemantics() || !hasUnitWindows(*group, *convolution))
      continue;
    isOffered = true;
    if (hasDigitsToSpare(op))
      replaced += replace(*group, *convolution) ? 1 : 0;
    else if (always)
      return emitError(op.getLoc())
             << "Winograd's F(4x4, 3x3) would lose too much in " << group->inputs[0].element
             << ": its transforms scale values up to 100 times and more, which costs about 7 bits; "
                "leave out --winograd, or compute this convolution in f32";
  }
  if (replaced > 0)
    addRemark(module, "Winograd's method computes " + Twine(replaced) +
                          (replaced == 1 ? " convolution" : " convolutions") +
                          "; an infinity or a NaN spreads over its tile");
  else if (always && !isOffered)
    addRemark(module, "--winograd changed nothing: the entry's own block has no 3x3 convolution "
                      "on tensors that has unit strides, and sums over channels in one group");
  return success();
}

} // namespace lockstep::groups
