#include "compiler/quantize/forms/Constants.h"

#include "compiler/quantize/Scheme.h"
#include "semantics/ir/Weights.h"

#include <cstring>

using namespace mlir;

namespace lockstep::quantize {

static Attribute attributeOf(Value value) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  return constant ? constant.getValue() : nullptr;
}

bool isConstant(Value value) {
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(attributeOf(value)))
    return std::ssize(dataOf(resource)) ==
           resource.getNumElements() * elementBytes(resource.getElementType());
  return isa_and_present<DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr>(attributeOf(value));
}

static double numberOf(APFloat value) {
  bool losesInformation = false;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &losesInformation);
  return value.convertToDouble();
}

static double numberOf(const APInt &bits, Type type) {
  if (auto real = dyn_cast<FloatType>(type))
    return numberOf(APFloat(real.getFloatSemantics(), bits));
  return bits.roundToDouble(/*isSigned=*/bits.getBitWidth() > 1);
}

static double numberOf(Attribute scalar) {
  if (auto real = dyn_cast<FloatAttr>(scalar))
    return numberOf(real.getValue());
  return numberOf(cast<IntegerAttr>(scalar).getValue(), cast<IntegerAttr>(scalar).getType());
}

Field constantOf(Value value) {
  Attribute attribute = attributeOf(value);
  if (auto splat = dyn_cast<SplatElementsAttr>(attribute))
    return numberOf(splat.getSplatValue<Attribute>());
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type)
    return numberOf(attribute);

  Type element = type.getElementType();
  Field field(type.getShape(), std::vector<double>(type.getNumElements()));
  auto dense = dyn_cast<DenseElementsAttr>(attribute);
  if (dense && element.isInteger(1)) {
    llvm::copy(dense.getValues<bool>(), field.values.begin());
    return field;
  }
  ArrayRef<char> data =
      dense ? dense.getRawData() : dataOf(cast<DenseResourceElementsAttr>(attribute));
  size_t width = data.size() / field.values.size();
  bool isSingle = element.isF32();
  for (auto [position, number] : llvm::enumerate(field.values)) {
    uint64_t bits = 0;
    std::memcpy(&bits, &data[position * width], std::min(width, sizeof(bits)));
    number = isSingle ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                      : numberOf(APInt(64, bits).zextOrTrunc(elementBits(element)), element);
  }
  return field;
}

std::optional<double> uniformOf(Value value) {
  if (!isConstant(value))
    return std::nullopt;
  Field field = constantOf(value);
  return llvm::all_equal(field.values) ? std::optional(field.values[0]) : std::nullopt;
}

std::string weightName(Value value) {
  for (Value source = value; Operation *op = source.getDefiningOp(); source = op->getOperand(0)) {
    if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(attributeOf(source)))
      return resource.getRawHandle().getKey().str();
    if (op->getNumOperands() == 0)
      break;
  }
  return layerName(value.getLoc());
}

Tensor tensorOf(const Field &field, Type type) {
  Tensor tensor(RankedTensorType::get(field.shape, type));
  uint8_t *bytes = tensor.mutableBytes().data();
  auto real = dyn_cast<FloatType>(type);
  int64_t width = elementBytes(type);
  for (auto [position, number] : llvm::enumerate(field.values)) {
    if (real) {
      APFloat rounded(number);
      bool losesInformation = false;
      rounded.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven, &losesInformation);
      tensor.setBits(position, rounded.bitcastToAPInt());
    } else {
      auto whole = static_cast<int64_t>(number);
      std::memcpy(bytes + position * width, &whole, width);
    }
  }
  tensor.clearUnusedBits();
  return tensor;
}

Value buildWeight(ImplicitLocOpBuilder &builder, const Twine &name, Tensor value) {
  return arith::ConstantOp::create(builder, createWeight(name.str(), std::move(value)));
}

static TypedAttr scalarAt(const Tensor &tensor, int64_t position) {
  if (auto real = dyn_cast<FloatType>(tensor.elementType()))
    return FloatAttr::get(real, APFloat(real.getFloatSemantics(), tensor.bits(position)));
  return IntegerAttr::get(tensor.elementType(), tensor.bits(position));
}

static Value buildConstant(ImplicitLocOpBuilder &builder, const Twine &name, Tensor value) {
  constexpr int64_t mostInline = 16;
  ArrayRef<uint8_t> bytes = value.bytes();
  int64_t width = elementBytes(value.elementType());
  bool isSplat = !bytes.empty() && bytes.drop_front(width) == bytes.drop_back(width);
  if (!isSplat && value.size() > mostInline)
    return buildWeight(builder, name, std::move(value));
  auto elements = llvm::map_to_vector(llvm::seq<int64_t>(isSplat ? 1 : value.size()),
                                      [&](int64_t at) -> Attribute { return scalarAt(value, at); });
  return arith::ConstantOp::create(builder, DenseElementsAttr::get(value.type(), elements));
}

Value buildShaped(ImplicitLocOpBuilder &builder, const Field &field, ArrayRef<int64_t> shape,
                  Type type) {
  return buildConstant(builder, layerName(builder.getLoc()) + ".constant",
                       tensorOf(field.expandedTo(shape), type));
}

Operand buildField(ImplicitLocOpBuilder &builder, const Field &field, size_t rank, Type type,
                   StringRef role) {
  Field squeezed({}, field.values);
  SmallVector<AffineExpr> loops;
  for (auto [loop, extent] : llvm::enumerate(field.shape)) {
    if (extent != 1) {
      squeezed.shape.push_back(extent);
      loops.push_back(builder.getAffineDimExpr(loop));
    }
  }
  return {
      buildConstant(builder, layerName(builder.getLoc()) + "." + role, tensorOf(squeezed, type)),
      AffineMap::get(rank, 0, loops, builder.getContext())};
}

IntegerField::IntegerField(ImplicitLocOpBuilder &builder, const Field &field, size_t rank,
                           StringRef role, SmallVectorImpl<Operand> &operands)
    : bounds{nullptr, static_cast<int64_t>(field.least()), static_cast<int64_t>(field.most())},
      position(operands.size()) {
  if (bounds.low != bounds.high)
    operands.push_back(buildField(builder, field.compacted(), rank,
                                  typeHolding(builder.getContext(), bounds.low, bounds.high),
                                  role));
}

Int IntegerField::in(ValueRange elements) const {
  return bounds.low == bounds.high ? bounds : bounds.at(elements[position]);
}

void shareEqualWeights(func::FuncOp function) {
  DenseMap<std::pair<Type, StringRef>, TypedAttr> firsts;
  for (auto constant : function.getOps<arith::ConstantOp>())
    if (auto weight = dyn_cast<DenseResourceElementsAttr>(constant.getValue()))
      constant.setValueAttr(
          firsts.try_emplace({weight.getType(), llvm::toStringRef(dataOf(weight))}, weight)
              .first->second);
}

SmallVector<Value> computedConstants(func::FuncOp function) {
  DenseSet<Value> known;
  SetVector<Value> taken;
  for (Operation &op : function.getOps()) {
    SmallVector<Value> used = valuesUsedBy(&op);
    bool isPure = isa<linalg::GenericOp>(op) || isMemoryEffectFree(&op);
    if (isPure && op.getNumResults() > 0 &&
        llvm::all_of(used, [&](Value value) { return known.contains(value); })) {
      known.insert(op.result_begin(), op.result_end());
      continue;
    }
    for (Value value : used)
      if (known.contains(value) && !isConstant(value) && !value.getDefiningOp<tensor::EmptyOp>())
        taken.insert(value);
  }
  return {taken.begin(), taken.end()};
}

OwningOpRef<ModuleOp> programComputing(func::FuncOp function, ArrayRef<Value> values) {
  ImplicitLocOpBuilder builder(function.getLoc(), function.getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder);
  builder.setInsertionPointToEnd(module->getBody());
  auto copy = func::FuncOp::create(builder, function.getName(),
                                   builder.getFunctionType({}, ValueRange(values)));
  builder.setInsertionPointToEnd(copy.addEntryBlock());

  DenseSet<Value> needed(values.begin(), values.end());
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::reverse(function.front())) {
    if (llvm::any_of(op.getResults(), [&](Value result) { return needed.contains(result); })) {
      ops.push_back(&op);
      needed.insert_range(valuesUsedBy(&op));
    }
  }
  IRMapping copies;
  for (Operation *op : llvm::reverse(ops))
    builder.clone(*op, copies);
  func::ReturnOp::create(builder,
                         llvm::map_to_vector(values, [&](Value v) { return copies.lookup(v); }));
  return module;
}

void replaceWithConstant(Value value, Tensor contents) {
  ImplicitLocOpBuilder builder(value.getLoc(), value.getDefiningOp());
  value.replaceAllUsesWith(
      isa<ShapedType>(value.getType())
          ? buildConstant(builder, weightName(value) + ".folded", std::move(contents))
          : arith::ConstantOp::create(builder, scalarAt(contents, 0)));
}

} // namespace lockstep::quantize
