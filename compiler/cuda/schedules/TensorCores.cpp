#include "compiler/cuda/schedules/TensorCores.h"

#include "compiler/Rewriting.h"
#include "compiler/intrinsics/matching/Search.h"
#include "semantics/ir/Tensor.h"

using namespace mlir;
using namespace lockstep::intrinsics;

namespace lockstep::cuda {

/// The root's body on one tile of the instruction. A kernel gathers such tiles from any loops.
static OwningOpRef<func::FuncOp> oneTileOf(const Group &group, const Contraction &contraction,
                                           const Declaration &declaration) {
  linalg::GenericOp root = group.root;
  ImplicitLocOpBuilder builder(root.getLoc(), root.getContext());
  FunctionType type = func::FuncOp(declaration.meaning).getFunctionType();
  OwningOpRef<func::FuncOp> function = func::FuncOp::create(builder, "tile", type);
  builder.setInsertionPointToStart(function->addEntryBlock());
  linalg::GenericOp meaning =
      *func::FuncOp(declaration.generalized).getOps<linalg::GenericOp>().begin();
  ValueRange tiles = function->getArguments();
  auto tile = linalg::GenericOp::create(
      builder, type.getResults(), tiles.drop_back(), tiles.back(), meaning.getIndexingMapsArray(),
      meaning.getIteratorTypesArray(), [&](OpBuilder &body, Location, ValueRange elements) {
        IRMapping values;
        for (auto [factor, element] : llvm::zip(contraction.factors, elements))
          values.map(root.getBody()->getArgument(factor.input), element);
        values.map(root.getRegionOutputArgs()[0], elements.back());
        for (Operation &op : *root.getBody())
          body.clone(op, values);
      });
  // The meaning rounds twice, and is held to a bound that covers rounding once.
  for (math::FmaOp fused : collect<math::FmaOp>(tile)) {
    ImplicitLocOpBuilder before(fused.getLoc(), fused);
    Value product = arith::MulFOp::create(before, fused.getA(), fused.getB());
    fused.replaceAllUsesWith(arith::AddFOp::create(before, fused.getC(), product).getResult());
    fused.erase();
  }
  func::ReturnOp::create(builder, tile.getResults());
  return function;
}

const Declaration *TensorCores::match(const Group &group,
                                      const std::optional<Contraction> &contraction) {
  if (!contraction || group.inputs.size() != 2 ||
      group.inputs[0].element != group.inputs[1].element ||
      elementBytes(group.inputs[0].element) > 2)
    return nullptr;
  if (!library)
    library = llvm::cantFail(Library::load(group.loops.context, {}, tensorCoreFamily.str()));
  static const Emitter takesAny{[](const Match &) { return std::string(); }, nullptr};
  for (const Declaration &declaration : library->declarations()) {
    auto elementOf = [&](size_t operand) {
      return cast<ShapedType>(declaration.operands[operand].type).getElementType();
    };
    if (elementOf(0) != group.inputs[0].element || elementOf(2) != group.starts[0].element)
      continue;
    OwningOpRef<func::FuncOp> tile = oneTileOf(group, *contraction, declaration);
    if (search(declaration, *tile->getOps<linalg::GenericOp>().begin(), takesAny).match)
      return &declaration;
  }
  return nullptr;
}

} // namespace lockstep::cuda
