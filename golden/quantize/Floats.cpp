#include "golden/quantize/Floats.h"

#include "compiler/quantize/forms/Constants.h"
#include "golden/Elements.h"
#include "semantics/ir/TensorFile.h"

#include <cmath>

using namespace mlir;

namespace lockstep::quantize {

Tensor quantizeTensor(const Tensor &floats, const Grid &grid, Type element) {
  Field numbers(floats.shape(), numbersOf(floats));
  return tensorOf(numbers.mapped([&](double number) { return grid.codeOf(number); }), element);
}

llvm::Expected<Tensor> readArgument(StringRef source, RankedTensorType needed,
                                    const std::optional<Grid> &grid, bool cast) {
  std::optional<TensorHeader> header = grid ? peekTensor(source) : std::nullopt;
  if (!header || !header->holdsFloats || !needed.getElementType().isInteger() ||
      needed.getElementTypeBitWidth() > 64 ||
      failed(verifyCompatibleShape(header->shape, needed.getShape())))
    return readTensor(source, needed, cast);
  auto floats = readTensor(source, needed.clone(Float64Type::get(needed.getContext())), true);
  if (!floats)
    return floats.takeError();
  if (llvm::any_of(numbersOf(*floats), [](double number) { return std::isnan(number); }))
    return makeProblem(ProblemKind::BadInput, "holds a NaN, for which there is no integer", source);
  return quantizeTensor(*floats, *grid, needed.getElementType());
}

llvm::Error checkExpected(ModuleOp module, const NumberedFiles &expected) {
  auto interface = Interface::of(module);
  if (!interface)
    return interface.takeError();
  for (const auto &[position, file] : expected)
    if (position < interface->outputs.size() && interface->outputs[position] &&
        peekTensor(file).value_or(TensorHeader()).holdsFloats)
      return makeProblem(ProblemKind::BadInput,
                         "holds floats, but a quantized program is compared exactly, with integers "
                         "of its own; quantizing reports its drift from the float outputs",
                         file);
  return llvm::Error::success();
}

} // namespace lockstep::quantize
