// The ops that make a tensor or move its elements. Where a run-time size decides which element goes
// where, they become gathers.
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/sizes/Padder.h"

using namespace mlir;

namespace lockstep::sizes {

using Indices = SmallVector<Value>;
using Inner = ImplicitLocOpBuilder;

/// Indices beyond the padded tensor belong to padding, so any element will do for them.
static Value buildClampedRead(Inner &inner, Value tensor, Indices indices) {
  for (auto [index, extent] : llvm::zip(indices, cast<ShapedType>(tensor.getType()).getShape()))
    index = arith::MinUIOp::create(inner, index, arith::ConstantIndexOp::create(inner, extent - 1));
  return tensor::ExtractOp::create(inner, tensor, indices);
}

static Value buildGather(Inner &builder, RankedTensorType type, Value source,
                         function_ref<Indices(Inner &, Indices)> positionOf) {
  Location location = builder.getLoc();
  return hardware::buildElementwise(
      builder, location, type, {}, [&](OpBuilder &nested, ValueRange) {
        Inner inner(location, nested);
        return buildClampedRead(
            inner, source,
            positionOf(inner, hardware::buildIndices(inner, location, type.getRank())));
      });
}

static LogicalResult refuseData(Operation *op) {
  return op->emitError("a shape that depends on data cannot be compiled; only the run-time sizes "
                       "may decide it");
}

/// Whether both shapes are groups of equal size, in which only the outermost extent varies.
bool Padder::keepsLayout(ArrayRef<Table> from, ArrayRef<Table> to) {
  Table one = tables.constant(1);
  std::array<ArrayRef<Table>, 2> rest{from, to};
  std::array<Table, 2> group{one, one};
  while (!rest[0].empty() || !rest[1].empty()) {
    size_t side = rest[0].empty() || (!rest[1].empty() && mostOf(group[1]) < mostOf(group[0]));
    Table next = rest[side].consume_front();
    if (group[side] != one && !isConstant(next))
      return false;
    group[side] = tables.product(group[side], next);
    if (group[0] == group[1])
      group = {one, one};
  }
  return group[0] == group[1];
}

LogicalResult Padder::copyReshape(Operation *op, ArrayRef<Table> shape) {
  if (llvm::is_contained(shape, nullptr))
    return refuseData(op);
  Tables from = shapeOf(op->getOperand(0));
  Value source = copies.lookup(op->getOperand(0));
  RankedTensorType type = paddedType(source.getType(), shape);
  if (keepsLayout(from, shape) && !from.empty() && !shape.empty()) {
    define(op->getResult(0), hardware::buildReshape(builder, op->getLoc(), source, type), shape);
    return success();
  }
  auto atLeastOne = [&](Table extent) {
    return valueOf(compute<arith::MaxSIOp>(extent, tables.constant(1)));
  };
  Indices before = llvm::map_to_vector(from, atLeastOne);
  Indices after = llvm::map_to_vector(shape, atLeastOne);
  auto positionOf = [&](Inner &inner, const Indices &indices) {
    Value flat = arith::ConstantIndexOp::create(inner, 0);
    for (auto [index, extent] : llvm::zip(indices, after))
      flat = arith::AddIOp::create(inner, arith::MulIOp::create(inner, flat, extent), index);
    Indices position(before.size());
    for (size_t dimension = before.size(); dimension-- > 0;) {
      position[dimension] =
          dimension == 0 ? flat : arith::RemUIOp::create(inner, flat, before[dimension]);
      flat = arith::DivUIOp::create(inner, flat, before[dimension]);
    }
    return position;
  };
  define(op->getResult(0), buildGather(builder, type, source, positionOf), shape);
  return success();
}

LogicalResult Padder::copySlice(tensor::ExtractSliceOp slice) {
  auto tablesOf = [&](ArrayRef<OpFoldResult> all) {
    return llvm::map_to_vector(all, [&](OpFoldResult each) { return tableOf(each); });
  };
  auto valuesOf = [&](ArrayRef<OpFoldResult> all) {
    return llvm::map_to_vector(all, [&](OpFoldResult each) { return valueOf(each); });
  };
  Tables sizes = tablesOf(slice.getMixedSizes());
  if (llvm::is_contained(sizes, nullptr))
    return refuseData(slice);
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  Tables shape;
  for (auto [dimension, size] : llvm::enumerate(sizes))
    if (!dropped[dimension])
      shape.push_back(size);
  Value source = copies.lookup(slice.getSource());
  RankedTensorType type = paddedType(source.getType(), shape);

  std::array<SmallVector<OpFoldResult>, 3> box;
  for (auto [offset, size, stride, extent] :
       llvm::zip(tablesOf(slice.getMixedOffsets()), sizes, tablesOf(slice.getMixedStrides()),
                 cast<ShapedType>(source.getType()).getShape()))
    if (offset && stride && isConstant(offset) && isConstant(stride) &&
        mostOf(offset) + (mostOf(size) - 1) * mostOf(stride) < extent)
      for (auto [list, table] : llvm::zip(box, std::array{offset, size, stride}))
        list.push_back(builder.getIndexAttr(mostOf(table)));
  if (box[0].size() == sizes.size()) {
    define(slice, tensor::ExtractSliceOp::create(builder, type, source, box[0], box[1], box[2]),
           shape);
    return success();
  }
  Indices offsets = valuesOf(slice.getMixedOffsets());
  Indices strides = valuesOf(slice.getMixedStrides());
  auto positionOf = [&](Inner &inner, const Indices &indices) {
    Indices position = offsets;
    const Value *next = indices.begin();
    for (auto [dimension, place, stride] : llvm::enumerate(position, strides))
      if (!dropped[dimension])
        place =
            arith::AddIOp::create(inner, place, inner.createOrFold<arith::MulIOp>(*next++, stride));
    return position;
  };
  define(slice, buildGather(builder, type, source, positionOf), shape);
  return success();
}

Value Padder::overlay(Value around, ArrayRef<Table> shape, Value part, ArrayRef<Value> offsets) {
  Location location = builder.getLoc();
  Value tensor = copies.lookup(part);
  Tables extents = shapeOf(part);
  RankedTensorType type = paddedType(tensor.getType(), shape);
  if (llvm::is_contained(extents, tables.constant(0)))
    return around;

  // A part at a constant offset is padded, and a single row is repeated. Any other is gathered.
  SmallVector<OpFoldResult> low;
  SmallVector<OpFoldResult> high;
  SmallVector<AffineExpr> position;
  Indices ends;
  bool gathers = false;
  for (auto [dimension, offset, extent, whole] : llvm::enumerate(offsets, extents, shape)) {
    std::optional<int64_t> start = getConstantIntValue(offset);
    int64_t after = mostOf(whole) - mostOf(extent) - start.value_or(0);
    gathers = gathers || (start ? after < 0 : mostOf(extent) > 1);
    low.push_back(builder.getIndexAttr(start.value_or(0)));
    high.push_back(builder.getIndexAttr(start ? after : 0));
    position.push_back(start ? builder.getAffineDimExpr(dimension)
                             : builder.getAffineConstantExpr(0));
    ends.push_back(extent == whole ? Value()
                                   : builder.createOrFold<arith::AddIOp>(valueOf(extent), offset));
  }
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  if (isa<ShapedType>(around.getType())) {
    inputs.push_back(around);
    maps.push_back(builder.getMultiDimIdentityMap(shape.size()));
  }
  if (!gathers) {
    if (!llvm::all_of(llvm::concat<OpFoldResult>(low, high), isZeroInteger))
      tensor = tensor::PadOp::create(
          builder, Type(), tensor, low, high,
          arith::ConstantOp::create(builder, builder.getZeroAttr(type.getElementType()))
              .getResult());
    inputs.push_back(tensor);
    maps.push_back(AffineMap::get(shape.size(), 0, position, builder.getContext()));
  }
  auto choose = [&](OpBuilder &nested, ValueRange elements) {
    Inner inner(location, nested);
    Indices indices = hardware::buildIndices(inner, location, type.getRank());
    SmallVector<Value> conditions;
    for (auto [index, offset, end] : llvm::zip(indices, offsets, ends)) {
      if (end)
        conditions.push_back(arith::CmpIOp::create(inner, arith::CmpIPredicate::slt, index, end));
      if (isZeroInteger(offset))
        continue;
      conditions.push_back(arith::CmpIOp::create(inner, arith::CmpIPredicate::sge, index, offset));
      index = arith::SubIOp::create(inner, index, offset);
    }
    return hardware::buildChoice(inner, location, conditions,
                                 gathers ? buildClampedRead(inner, tensor, indices)
                                         : elements[inputs.size() - 1],
                                 isa<ShapedType>(around.getType()) ? elements[0] : around);
  };
  return hardware::buildElementwise(builder, location, type, inputs, choose, maps);
}

LogicalResult Padder::copyInsert(tensor::InsertSliceOp insert) {
  if (!insert.hasUnitStride() || insert.getDroppedDims().any())
    return insert.emitError("with run-time sizes, an inserted slice needs unit strides and the "
                            "rank of its tensor");
  Tables shape = shapeOf(insert.getDest());
  Indices offsets =
      llvm::map_to_vector(insert.getMixedOffsets(), [&](OpFoldResult old) { return valueOf(old); });
  define(insert, overlay(copies.lookup(insert.getDest()), shape, insert.getSource(), offsets),
         shape);
  return success();
}

LogicalResult Padder::copyConcat(tensor::ConcatOp concat) {
  uint64_t along = concat.getDim();
  Tables shape = shapeOf(concat.getInputs().front());
  Tables starts{tables.constant(0)};
  for (Value part : concat.getInputs()) {
    Tables own = shapeOf(part);
    starts.push_back(compute<arith::AddIOp>(starts.back(), own[along]));
    shape[along] = own[along];
    if (own != shape)
      return concat.emitError("the parts have extents that differ at some run-time sizes; give "
                              "them the same size");
  }
  shape[along] = starts.back();
  Value whole;
  if (llvm::all_of(starts, isConstant)) {
    whole = builder.clone(*concat, copies)->getResult(0);
    whole.setType(paddedType(whole.getType(), shape));
  } else {
    whole = arith::ConstantOp::create(builder, builder.getZeroAttr(getElementTypeOrSelf(concat)));
    Indices offsets(shape.size(), valueOf(starts.front()));
    for (auto [part, start] : llvm::zip(concat.getInputs(), starts)) {
      offsets[along] = valueOf(start);
      whole = overlay(whole, shape, part, offsets);
    }
    if (llvm::count_if(shape, std::not_fn(isConstant)) == 1 && !isConstant(shape[along]))
      withZeros.insert(concat);
  }
  define(concat, whole, shape);
  return success();
}

LogicalResult Padder::copyPad(tensor::PadOp pad) {
  Value value = pad.getConstantPaddingValue();
  if (!value)
    return pad.emitError("with run-time sizes, a pad needs one value for all its elements");
  if (value.getParentBlock() == pad.getBody())
    builder.clone(*value.getDefiningOp(), copies);
  Tables shape = shapeOf(pad.getSource());
  Indices offsets;
  for (auto [extent, low, high] : llvm::zip(shape, pad.getMixedLowPad(), pad.getMixedHighPad())) {
    if (!tableOf(low) || !tableOf(high))
      return refuseData(pad);
    extent = compute<arith::AddIOp>(extent, compute<arith::AddIOp>(tableOf(low), tableOf(high)));
    offsets.push_back(valueOf(low));
  }
  define(pad, overlay(copies.lookup(value), shape, pad.getSource(), offsets), shape);
  return success();
}

std::optional<LogicalResult> Padder::copyMove(Operation *op) {
  auto varies = [&](Value value) {
    auto type = dyn_cast<ShapedType>(value.getType());
    return type ? !type.hasStaticShape() : scalars.contains(value);
  };
  if (op->getNumResults() != 1 || !isa<RankedTensorType>(op->getResult(0).getType()) ||
      (llvm::none_of(op->getOperands(), varies) && !varies(op->getResult(0))))
    return std::nullopt;
  auto tablesOf = [&](auto all) {
    return llvm::map_to_vector(all, [&](OpFoldResult each) -> Table { return tableOf(each); });
  };
  return TypeSwitch<Operation *, std::optional<LogicalResult>>(op)
      .Case([&](tensor::EmptyOp empty) {
        Tables shape = tablesOf(empty.getMixedSizes());
        if (llvm::is_contained(shape, nullptr))
          return refuseData(op);
        define(empty,
               tensor::EmptyOp::create(builder, paddedType(empty.getType(), shape), ValueRange()),
               shape);
        return success();
      })
      .Case([&](tensor::CastOp cast) {
        Tables shape = shapeOf(cast.getSource());
        if (failed(verifyCompatibleShape(cast.getType(), paddedType(cast.getType(), shape))))
          return LogicalResult(cast.emitError("this holds for some run-time sizes only"));
        define(cast, copies.lookup(cast.getSource()), shape);
        return success();
      })
      .Case([&](tensor::ExpandShapeOp expand) {
        return copyReshape(op, tablesOf(expand.getMixedOutputShape()));
      })
      .Case([&](tensor::CollapseShapeOp collapse) {
        Tables from = shapeOf(collapse.getSrc());
        Tables shape;
        for (const ReassociationIndices &group : collapse.getReassociationIndices()) {
          shape.push_back(tables.constant(1));
          for (int64_t dimension : group)
            shape.back() = compute<arith::MulIOp>(shape.back(), from[dimension]);
        }
        return copyReshape(op, shape);
      })
      .Case([&](tensor::ReshapeOp reshape) {
        if (auto list = reshape.getShape().getDefiningOp<tensor::FromElementsOp>())
          return copyReshape(op, tablesOf(list.getElements()));
        return varies(reshape) ? refuseData(op) : copyReshape(op, shapeOf(reshape));
      })
      .Case([&](tensor::ExtractSliceOp slice) { return copySlice(slice); })
      .Case([&](tensor::InsertSliceOp insert) { return copyInsert(insert); })
      .Case([&](tensor::ConcatOp concat) { return copyConcat(concat); })
      .Case([&](tensor::PadOp pad) { return copyPad(pad); })
      .Default(std::nullopt);
}

} // namespace lockstep::sizes
