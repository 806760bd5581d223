#include "compiler/sizes/Padder.h"

#include "compiler/Rewriting.h"
#include "compiler/hardware/linalg/Generics.h"

using namespace mlir;

namespace lockstep::sizes {

/// Clamped, so that no caller can send a gather out of its tensor, and in few bits.
static Value readSize(ImplicitLocOpBuilder &builder, Value given, const RunTimeSizes::Size &size) {
  Type narrow = builder.getIntegerType(size.most <= UINT8_MAX    ? 8
                                       : size.most <= UINT16_MAX ? 16
                                                                 : 32);
  builder.setLoc(NameLoc::get(builder.getStringAttr(size.name), given.getLoc()));
  Value clamped = hardware::buildElementwise(
      builder, builder.getLoc(), RankedTensorType::get({}, narrow), given,
      [&](OpBuilder &nested, ValueRange elements) {
        ImplicitLocOpBuilder inner(builder.getLoc(), nested);
        Value least = arith::ConstantIntOp::create(inner, size.least, 32);
        Value most = arith::ConstantIntOp::create(inner, size.most, 32);
        Value value =
            arith::MinSIOp::create(inner, arith::MaxSIOp::create(inner, elements[0], least), most);
        return getValueOrCreateCastToIndexLike(inner, inner.getLoc(), narrow, value);
      });
  return arith::IndexCastUIOp::create(builder, builder.getIndexType(),
                                      tensor::ExtractOp::create(builder, clamped, ValueRange()));
}

Padder::Padder(const RunTimeSizes &declared, ValueRange arguments, Block *block)
    : tables(declared.sizes),
      builder(ImplicitLocOpBuilder::atBlockEnd(block->getParentOp()->getLoc(), block)) {
  for (auto [old, fresh, shape] : llvm::zip(arguments, block->getArguments(), declared.inputs))
    define(old, fresh,
           llvm::map_to_vector(shape, [&](const auto &extent) { return tables.of(extent); }));
  for (auto [given, size] :
       llvm::zip(block->getArguments().drop_front(arguments.size()), declared.sizes))
    sizeValues.push_back(readSize(builder, given, size));
}

void Padder::define(Value old, Value fresh, ArrayRef<Table> shape) {
  copies.map(old, fresh);
  shapes[old].assign(shape);
}

Tables Padder::shapeOf(Value old) {
  if (auto found = shapes.find(old); found != shapes.end())
    return found->second;
  auto type = dyn_cast<ShapedType>(old.getType());
  return llvm::map_to_vector(type ? type.getShape() : ArrayRef<int64_t>(),
                             [&](int64_t extent) { return tables.constant(extent); });
}

RankedTensorType Padder::paddedType(Type old, ArrayRef<Table> shape) {
  return RankedTensorType::get(
      llvm::map_to_vector(shape, [](Table table) { return std::max<int64_t>(0, mostOf(table)); }),
      getElementTypeOrSelf(old));
}

Table Padder::tableOf(OpFoldResult old) {
  if (auto value = dyn_cast<Value>(old))
    return scalars.lookup(value);
  return tables.constant(getConstantIntValue(old).value_or(0));
}

Value Padder::valueOf(Table table) {
  Value &value = values[table];
  std::optional<RunTimeSizes::Extent> linear = value ? std::nullopt : tables.asLinear(table);
  if (!linear)
    return value;
  auto add = [&](Value term) {
    value = value ? arith::AddIOp::create(builder, value, term) : term;
  };
  for (auto [factor, size] : llvm::zip(linear->factors, sizeValues))
    if (factor != 0)
      add(factor == 1 ? size
                      : arith::MulIOp::create(builder, size,
                                              arith::ConstantIndexOp::create(builder, factor)));
  if (!value || linear->constant != 0)
    add(arith::ConstantIndexOp::create(builder, linear->constant));
  return value;
}

Value Padder::valueOf(OpFoldResult old) {
  Table table = tableOf(old);
  return table ? valueOf(table) : copies.lookup(cast<Value>(old));
}

Table Padder::remember(Operation *fresh, ArrayRef<Table> operands) {
  Table table = tables.resultOf(fresh, operands);
  if (table && !valueOf(table))
    values[table] = getValueOrCreateCastToIndexLike(builder, fresh->getLoc(),
                                                    builder.getIndexType(), fresh->getResult(0));
  return table;
}

/// False unless the op gives an integer that depends on the sizes alone, or asserts one.
bool Padder::copyScalar(Operation *op) {
  Tables operands = llvm::map_to_vector(op->getOperands(), [&](Value old) { return tableOf(old); });
  if (isa<cf::AssertOp>(op))
    return operands[0] && !llvm::is_contained(*operands[0], 0);
  Table table = nullptr;
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    Tables shape = shapeOf(dim.getSource());
    if (operands[1] && isConstant(operands[1]) &&
        static_cast<uint64_t>(operands[1]->front()) < shape.size())
      table = shape[operands[1]->front()];
  } else if (tables.resultOf(op, operands)) {
    table = remember(builder.clone(*op, copies), operands);
  }
  if (!table)
    return false;
  Value old = op->getResult(0);
  scalars[old] = table;
  if (isConstant(table))
    copies.map(old, arith::ConstantOp::create(
                        builder, builder.getIntegerAttr(old.getType(),
                                                        APInt(elementBits(old.getType()),
                                                              table->front(), /*isSigned=*/true))));
  else if (!old.getType().isInteger(1))
    copies.map(
        old, getValueOrCreateCastToIndexLike(builder, op->getLoc(), old.getType(), valueOf(table)));
  return true;
}

static bool touchesOpenShapes(Operation *root) {
  auto isOpen = [](Type type) {
    return isa<ShapedType>(type) && !cast<ShapedType>(type).hasStaticShape();
  };
  return findOp(root, [&](Operation *op) {
           return llvm::any_of(op->getOperandTypes(), isOpen) ||
                  llvm::any_of(op->getResultTypes(), isOpen);
         }) != nullptr;
}

LogicalResult Padder::copy(Operation *op) {
  builder.setLoc(op->getLoc());
  if (copyScalar(op))
    return success();
  if (auto generic = dyn_cast<linalg::GenericOp>(op); generic && generic.hasPureTensorSemantics())
    return copyGeneric(generic);
  if (std::optional<LogicalResult> result = copyMove(op))
    return *result;
  if (touchesOpenShapes(op) && !isa<tensor::ExtractOp>(op))
    return op->emitError()
           << "'" << op->getName()
           << "' cannot be compiled on a tensor with a run-time size; write it with "
              "linalg ops, slices, reshapes, pads and concatenations";
  builder.clone(*op, copies);
  return success();
}

Value Padder::buildInside(OpBuilder &inner, ArrayRef<Table> extents) {
  Location location = builder.getLoc();
  Value all;
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (!extent || isConstant(extent))
      continue;
    // What the body captures has to stand before its generic.
    OpBuilder::InsertionGuard restore(builder);
    if (Operation *generic = inner.getBlock()->getParentOp(); generic && generic->getBlock())
      builder.setInsertionPoint(generic);
    Value below =
        arith::CmpIOp::create(inner, location, arith::CmpIPredicate::slt,
                              linalg::IndexOp::create(inner, location, loop), valueOf(extent));
    all = all ? arith::AndIOp::create(inner, location, all, below) : below;
  }
  return all;
}

Value Padder::zeroPadded(Value old) {
  Value fresh = copies.lookup(old);
  Tables shape = shapeOf(old);
  if (withZeros.contains(old) || llvm::all_of(shape, isConstant))
    return fresh;
  auto type = cast<RankedTensorType>(fresh.getType());
  Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(type.getElementType()));
  auto generic =
      hardware::buildElementwise(builder, builder.getLoc(), type, fresh,
                                 [](OpBuilder &, ValueRange elements) { return elements[0]; })
          .getDefiningOp<linalg::GenericOp>();
  OpOperand &yielded = generic.getBody()->getTerminator()->getOpOperand(0);
  OpBuilder inner(yielded.getOwner());
  yielded.set(arith::SelectOp::create(inner, builder.getLoc(), buildInside(inner, shape),
                                      yielded.get(), zero));
  return generic.getResult(0);
}

} // namespace lockstep::sizes
