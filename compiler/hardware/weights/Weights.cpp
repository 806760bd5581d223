#include "compiler/hardware/weights/Weights.h"

#include "compiler/hardware/verilog/Datapath.h"
#include "semantics/ir/Weights.h"
#include "semantics/ir/dataflow/Parts.h"

using namespace mlir;

namespace lockstep::hardware {

/// Null unless the value is a function's argument.
static func::FuncOp functionOf(Value value) {
  return isa<BlockArgument>(value) ? dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp())
                                   : nullptr;
}

bool isExternalWeight(Value tensor) {
  if (func::FuncOp part = functionOf(tensor))
    return part.getArgAttr(cast<BlockArgument>(tensor).getArgNumber(), dataflow::weightAttribute) !=
           nullptr;
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  return constant && constant->hasAttr(externalAttribute);
}

std::optional<Tensor> contentsOf(Attribute value, RankedTensorType type) {
  Tensor contents(type);
  auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(value);
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value);
  ArrayRef<char> data = resource ? dataOf(resource) : ArrayRef<char>();
  if (dense && !type.getElementType().isInteger(1))
    data = dense.getRawData();
  if (data.size() == contents.bytes().size()) {
    llvm::copy(data, contents.mutableBytes().begin());
    contents.clearUnusedBits();
    return contents;
  }
  if (!dense)
    return std::nullopt;
  for (auto [position, element] : llvm::enumerate(bitPatterns(dense).getValues<APInt>()))
    contents.setBits(static_cast<int64_t>(position), element);
  return contents;
}

std::optional<Tensor> contentsOfConstant(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  return type && constant ? contentsOf(constant.getValue(), type) : std::nullopt;
}

static SmallVector<func::CallOp> callsOf(func::FuncOp part) {
  SmallVector<func::CallOp> calls;
  part->getParentOp()->walk([&](func::CallOp call) {
    if (call.getCallee() == part.getName())
      calls.push_back(call);
  });
  return calls;
}

static SmallVector<Value> deriveConstants(Value old, std::vector<Tensor> derived) {
  auto constant = old.getDefiningOp<arith::ConstantOp>();
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant.getValue());
  std::string name = (resource ? resource.getRawHandle().getKey() : "weight").str() + ".part";
  OpBuilder builder(constant);
  return llvm::map_to_vector(derived, [&](Tensor &tensor) -> Value {
    auto fresh =
        arith::ConstantOp::create(builder, old.getLoc(), createWeight(name, std::move(tensor)));
    fresh->setDiscardableAttrs(constant->getDiscardableAttrDictionary());
    return fresh;
  });
}

SmallVector<Value> deriveWeights(Value weight,
                                 function_ref<std::vector<Tensor>(const Tensor &)> derive) {
  func::FuncOp part = functionOf(weight);
  SmallVector<func::CallOp> calls = part ? callsOf(part) : SmallVector<func::CallOp>();
  SmallVector<SmallVector<Value>> derived;
  SmallVector<Value> constants(part ? 0 : 1, weight);
  for (func::CallOp call : calls)
    constants.push_back(call.getOperand(cast<BlockArgument>(weight).getArgNumber()));
  for (Value constant : constants) {
    std::optional<Tensor> contents = contentsOfConstant(constant);
    if (!contents)
      return {};
    derived.push_back(deriveConstants(constant, derive(*contents)));
  }
  if (!part || calls.empty())
    return part ? SmallVector<Value>() : derived.front();

  for (auto [call, own] : llvm::zip(calls, derived))
    call.getOperandsMutable().append(own);
  Builder builder(part);
  auto marked = builder.getDictionaryAttr({{dataflow::weightAttribute, builder.getUnitAttr()}});
  return llvm::map_to_vector(derived.front(), [&](Value like) -> Value {
    std::ignore =
        part.insertArgument(part.getNumArguments(), like.getType(), marked, weight.getLoc());
    return part.getArguments().back();
  });
}

void eraseUnusedWeights(ModuleOp module) {
  for (func::FuncOp function : collect<func::FuncOp>(module)) {
    llvm::BitVector unused(function.isExternal() ? 0 : function.getNumArguments());
    for (unsigned position : llvm::seq(unused.size()))
      unused[position] = function.getArgument(position).use_empty() &&
                         isExternalWeight(function.getArgument(position));
    if (unused.none())
      continue;
    for (func::CallOp call : callsOf(function))
      call->eraseOperands(unused);
    std::ignore = function.eraseArguments(unused);
  }
  for (auto function : module.getOps<func::FuncOp>())
    for (auto constant : llvm::make_early_inc_range(function.getOps<arith::ConstantOp>()))
      if (constant.use_empty())
        constant.erase();
}

} // namespace lockstep::hardware
