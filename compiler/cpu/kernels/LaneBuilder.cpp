#include "compiler/cpu/kernels/LaneBuilder.h"

#include "compiler/Passes.h"
#include "compiler/intrinsics/calls/Place.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lockstep::cpu {

/// The number of the variable `lane`.
static constexpr unsigned laneVariable = 0;

static bool hasLanes(Value value) { return isa<VectorType>(value.getType()); }

Type withLanes(Type element, int64_t width) {
  return width == 1 ? element : VectorType::get(width, element);
}

static SmallVector<int64_t> laneOffsets(const Lanes &lanes, int64_t stride) {
  return llvm::map_to_vector(llvm::seq(lanes.width), [&](int64_t number) {
    return std::min(number, lanes.count - 1) * stride;
  });
}

Operation *LaneBuilder::enterFrame() {
  frame = scf::ExecuteRegionOp::create(builder, TypeRange());
  builder.createBlock(&frame->getRegion(0));
  builder.setInsertionPoint(scf::YieldOp::create(builder));
  return frame;
}

Operation *LaneBuilder::once(const Key &key, function_ref<Operation *()> build) {
  Operation *&known = built[key];
  if (!known || !known->getParentRegion()->isAncestor(builder.getBlock()->getParent()))
    known = build();
  return known;
}

AffineExpr LaneBuilder::place(AffineExpr index, const Lanes &lanes) {
  llvm::SaveAndRestore counted(ranges.extents[laneVariable], lanes.count);
  return ranges.simplify(index.replaceDims(lanes.point));
}

std::optional<int64_t> LaneBuilder::strideOf(AffineExpr placed, const Lanes &lanes) {
  llvm::SaveAndRestore counted(ranges.extents[laneVariable], lanes.count);
  return ranges.strideOf(placed, laneVariable);
}

Value LaneBuilder::spread(Value value, int64_t width) {
  if (width == 1 || hasLanes(value))
    return value;
  Type type = withLanes(value.getType(), width);
  return once({value.getAsOpaquePointer(), type.getAsOpaquePointer()},
              [&] { return vector::BroadcastOp::create(builder, type, value); })
      ->getResult(0);
}

Value LaneBuilder::load(Value buffer, AffineExpr offset, int64_t width) {
  if (width == 1)
    return memref::LoadOp::create(builder, buffer, valueOf(offset));
  return vector::LoadOp::create(builder, VectorType::get(width, getElementTypeOrSelf(buffer)),
                                buffer, valueOf(offset));
}

void LaneBuilder::store(Value value, Value buffer, AffineExpr offset) {
  if (hasLanes(value))
    vector::StoreOp::create(builder, value, buffer, valueOf(offset));
  else
    memref::StoreOp::create(builder, value, buffer, valueOf(offset));
}

/// Each round interleaves the first half of the rows with the second.
Values LaneBuilder::transpose(Values rows) {
  int64_t side = std::ssize(rows);
  for (int64_t left = side; left > 1; left /= 2) {
    Values next;
    for (int64_t row : llvm::seq(side)) {
      auto picks = llvm::map_to_vector(
          llvm::seq(side), [&](int64_t at) { return at % 2 * side + (row % 2 * side + at) / 2; });
      next.push_back(
          vector::ShuffleOp::create(builder, rows[row / 2], rows[(row + side) / 2], picks));
    }
    rows = next;
  }
  return rows;
}

Value LaneBuilder::fromLanes(const Lanes &lanes, function_ref<Value(int64_t)> element) {
  Values elements = llvm::map_to_vector(llvm::seq(lanes.count), element);
  elements.resize(lanes.width, Value(elements.back()));
  return vector::FromElementsOp::create(builder, withLanes(elements[0].getType(), lanes.width),
                                        elements);
}

Value LaneBuilder::fillSpareLanes(Value span, const Lanes &lanes, int64_t stride) {
  if (stride == 1 && lanes.count == lanes.width)
    return span;
  return vector::ShuffleOp::create(builder, span, span, laneOffsets(lanes, stride));
}

Value LaneBuilder::indexOf(AffineExpr placed, const Lanes &lanes) {
  std::optional<int64_t> stride = strideOf(placed, lanes);
  if (!stride)
    return fromLanes(lanes, [&](int64_t number) { return valueOf(inLane(placed, number)); });
  Value first = valueOf(inLane(placed, 0));
  if (*stride == 0)
    return first;
  Value steps = arith::ConstantOp::create(
      builder, DenseIntElementsAttr::get(VectorType::get(lanes.width, builder.getIndexType()),
                                         laneOffsets(lanes, *stride)));
  return arith::AddIOp::create(builder, spread(first, lanes.width), steps);
}

Value LaneBuilder::fetch(const Access &placed, const Lanes &lanes) {
  // Up to this stride, loading the gaps too and dropping them beats a load for each lane.
  constexpr int64_t farthest = 4;
  if (!placed.isInMemory())
    return placed.source;
  Value buffer = bufferOf(placed.source, /*isFlat=*/true);
  int64_t stride = strideOf(placed.offset, lanes).value_or(-1);
  if (stride == 0)
    return load(buffer, placed.offset, 1);
  // A vector packs odd-sized elements such as i1 tighter than a buffer does.
  if (stride < 0 || stride > farthest || !intrinsics::isWholeBytes(placed.element))
    return fromLanes(
        lanes, [&](int64_t number) { return load(buffer, inLane(placed.offset, number), 1); });
  return fillSpareLanes(load(buffer, inLane(placed.offset, 0), (lanes.count - 1) * stride + 1),
                        lanes, stride);
}

/// The guards are the same in every lane.
Value LaneBuilder::fetchOrFill(const Access &placed, const Lanes &lanes) {
  Value holdsAll = holds(placed.guards);
  if (!holdsAll)
    return fetch(placed, lanes);
  Value filler = arith::ConstantOp::create(builder, placed.filler);
  if (!placed.isInMemory())
    return arith::SelectOp::create(builder, holdsAll, placed.source, filler);
  int64_t size = cast<ShapedType>(placed.source.getType()).getNumElements();
  int64_t stride = strideOf(placed.offset, lanes).value_or(-1);
  filler = spread(filler, stride == 0 ? 1 : lanes.width);
  if (stride < 0 || (lanes.count - 1) * stride >= size)
    return where(placed.guards, filler, [&] { return Values{fetch(placed, lanes)}; }).front();
  // Reading the first elements in vain costs less than a branch.
  Access safe = placed;
  Value offset = valueOf(inLane(placed.offset, 0));
  safe.offset =
      addVariable(arith::SelectOp::create(builder, holdsAll, offset, valueOf(constant(0))), size) +
      lane * stride;
  return arith::SelectOp::create(builder, holdsAll, fetch(safe, lanes), filler);
}

Value LaneBuilder::fetchSomeLanes(const Access &placed, const Lanes &lanes) {
  auto guardsIn = [&](int64_t number) {
    return llvm::map_to_vector(placed.guards,
                               [&](AffineExpr guard) { return inLane(guard, number); });
  };
  if (!placed.isInMemory() || strideOf(placed.offset, lanes) != 1 ||
      !intrinsics::isWholeBytes(placed.element) ||
      !llvm::all_of(placed.guards, [&](AffineExpr guard) { return strideOf(guard, lanes); }))
    return fromLanes(lanes, [&](int64_t number) {
      Access one = placed;
      one.offset = inLane(placed.offset, number);
      one.guards = guardsIn(number);
      return fetchOrFill(one, {});
    });

  Indices atEnds = guardsIn(0);
  atEnds.append(guardsIn(lanes.count - 1));
  Value isWhole = holds(atEnds);
  if (!isWhole)
    return fetch(placed, lanes);
  auto masked = [&] {
    Lanes exact{{}, lanes.count, lanes.count};
    Value zeros = spread(valueOf(constant(0)), lanes.count);
    Value mask;
    for (AffineExpr guard : placed.guards) {
      Value own = arith::CmpIOp::create(builder, arith::CmpIPredicate::sge,
                                        spread(indexOf(guard, exact), lanes.count), zeros);
      mask = mask ? arith::AndIOp::create(builder, mask, own) : own;
    }
    Value fillers = spread(arith::ConstantOp::create(builder, placed.filler), lanes.count);
    return fillSpareLanes(vector::MaskedLoadOp::create(
                              builder, fillers.getType(), bufferOf(placed.source, /*isFlat=*/true),
                              valueOf(inLane(placed.offset, 0)), mask, fillers),
                          lanes, 1);
  };
  auto choice = scf::IfOp::create(builder, withLanes(placed.element, lanes.width), isWhole,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(builder, fetch(placed, lanes));
  builder.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(builder, masked());
  return choice.getResult(0);
}

Value LaneBuilder::read(const Access &access, const Lanes &lanes) {
  if (!access.isInMemory() && access.guards.empty())
    return access.source;
  Access placed = access;
  placed.offset = place(access.offset, lanes);
  placed.guards.clear();
  for (AffineExpr guard : access.guards) {
    guard = place(guard, lanes);
    llvm::SaveAndRestore counted(ranges.extents[laneVariable], lanes.count);
    Interval range = ranges.of(guard);
    if (range.high < 0)
      return arith::ConstantOp::create(builder, access.filler);
    if (range.low < 0)
      placed.guards.push_back(guard);
  }
  Key key{access.source.getAsOpaquePointer(), access.filler.getAsOpaquePointer()};
  for (AffineExpr part : {placed.offset, constant(lanes.count), constant(lanes.width)})
    key.push_back(part.getAsOpaquePointer());
  llvm::append_range(key,
                     llvm::map_range(placed.guards, std::mem_fn(&AffineExpr::getAsOpaquePointer)));
  bool varies = llvm::any_of(placed.guards,
                             [](AffineExpr guard) { return guard.isFunctionOfDim(laneVariable); });
  if (!access.isInMemory() && placed.guards.empty())
    return access.source;
  return once(key,
              [&] {
                return (varies ? fetchSomeLanes(placed, lanes) : fetchOrFill(placed, lanes))
                    .getDefiningOp();
              })
      ->getResult(0);
}

void LaneBuilder::write(Value value, Value buffer, AffineExpr offset, const Lanes &lanes) {
  buffer = bufferOf(buffer, /*isFlat=*/true);
  offset = place(offset, lanes);
  if (strideOf(offset, lanes) == 1 && intrinsics::isWholeBytes(getElementTypeOrSelf(buffer))) {
    value = spread(value, lanes.width);
    if (lanes.count < lanes.width)
      value =
          vector::ShuffleOp::create(builder, value, value, llvm::to_vector(llvm::seq(lanes.count)));
    return store(value, buffer, inLane(offset, 0));
  }
  for (int64_t number : llvm::seq(lanes.count))
    store(hasLanes(value) ? vector::ExtractOp::create(builder, value, number) : value, buffer,
          inLane(offset, number));
}

/// Builds only what the results need, so a choice by a known index costs nothing.
class LaneBuilder::Body {
public:
  Body(LaneBuilder &code, Block *block, ArrayRef<AffineExpr> loops, const Lanes &lanes,
       function_ref<Value(unsigned)> argument)
      : code(code), block(block), loops(loops), lanes(lanes), argument(argument) {}

  Value valueOf(Value original) {
    if (original.getParentBlock() != block)
      return original;
    if (Value known = values.lookup(original))
      return known;
    Value value = build(original);
    return values[original] = value;
  }

private:
  Value build(Value original) {
    Operation *op = original.getDefiningOp();
    if (!op)
      return argument(cast<BlockArgument>(original).getArgNumber());
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      return code.indexOf(code.place(loops[index.getDim()], lanes), lanes);
    if (auto select = dyn_cast<arith::SelectOp>(op))
      if (std::optional<bool> holds = outcomeOf(select.getCondition()))
        return valueOf(*holds ? select.getTrueValue() : select.getFalseValue());
    Values operands =
        llvm::map_to_vector(op->getOperands(), [&](Value each) { return valueOf(each); });
    int64_t width = llvm::any_of(operands, hasLanes) ? lanes.width : 1;
    Key key{op};
    for (Value &operand : operands) {
      operand = code.spread(operand, width);
      key.push_back(operand.getAsOpaquePointer());
    }
    auto widen = [&] {
      Operation *clone = code.builder.clone(*op);
      clone->setOperands(operands);
      for (Value result : clone->getResults())
        result.setType(withLanes(result.getType(), width));
      return clone;
    };
    return code.once(key, widen)->getResult(cast<OpResult>(original).getResultNumber());
  }

  /// Of a comparison of a loop's counter with a constant, where the counter is known.
  std::optional<bool> outcomeOf(Value condition) {
    auto comparison = condition.getDefiningOp<arith::CmpIOp>();
    auto index = comparison ? comparison.getLhs().getDefiningOp<linalg::IndexOp>() : nullptr;
    std::optional<int64_t> bound = index ? getConstantIntValue(comparison.getRhs()) : std::nullopt;
    auto counter =
        bound ? dyn_cast<AffineConstantExpr>(code.place(loops[index.getDim()], lanes)) : nullptr;
    if (!counter || !bound)
      return std::nullopt;
    return arith::applyCmpPredicate(comparison.getPredicate(), APInt(64, counter.getValue(), true),
                                    APInt(64, *bound, true));
  }

  LaneBuilder &code;
  Block *block;
  ArrayRef<AffineExpr> loops;
  const Lanes &lanes;
  function_ref<Value(unsigned)> argument;
  DenseMap<Value, Value> values;
};

Values LaneBuilder::compute(linalg::GenericOp op, ArrayRef<AffineExpr> loops, const Lanes &lanes,
                            function_ref<Value(unsigned)> argument) {
  Body body(*this, op.getBody(), loops, lanes, argument);
  return llvm::map_to_vector(op.getBody()->getTerminator()->getOperands(),
                             [&](Value result) { return body.valueOf(result); });
}

} // namespace lockstep::cpu
