// The vector ops that rearrange lanes, and masks.
#include "semantics/interp/dialects/Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::vector;

namespace lockstep::interp {

void emitLanes(Decoder &d, Reg result, Type type, function_ref<LaneOf(ArrayRef<int64_t>)> source) {
  int64_t bytes = elementBytesOf(type);
  std::vector<Decoder::Piece> pieces;
  Extents point(shapeOf(type).size(), 0);
  do {
    LaneOf from = source(point);
    pieces.push_back({from.reg, from.lane * bytes, bytes});
  } while (advance(point, shapeOf(type)));
  d.emitPieces(result, pieces);
}

/// The row-major number of the lane at `point`, whose missing indices are zero.
static int64_t laneAt(Type type, ArrayRef<int64_t> point) {
  int64_t lane = 0;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(type)))
    lane = lane * size + (dimension < point.size() ? point[dimension] : 0);
  return lane;
}

/// Decodes an op whose every lane is the lane of `source` to which `move` takes its point.
static void decodePermutation(Decoder &d, Value result, Value source,
                              function_ref<void(Extents &)> move) {
  emitLanes(d, d.reg(result), result.getType(), [&](ArrayRef<int64_t> point) {
    Extents from(point);
    move(from);
    return LaneOf{d.reg(source), laneAt(source.getType(), from)};
  });
}

static void decodeBroadcast(Decoder &d, BroadcastOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getSourceType());
  decodePermutation(d, op, op.getSource(), [&](Extents &point) {
    point.erase(point.begin(), point.end() - shape.size());
    for (auto [index, size] : llvm::zip(point, shape))
      index = size == 1 ? 0 : index;
  });
}

static void decodeTranspose(Decoder &d, TransposeOp op) {
  decodePermutation(d, op, op.getVector(), [&](Extents &point) {
    for (auto [index, dimension] : llvm::zip(Extents(point), op.getPermutation()))
      point[dimension] = index;
  });
}

static void decodeExtractSlice(Decoder &d, ExtractStridedSliceOp op) {
  decodePermutation(d, op, op.getSource(), [&](Extents &point) {
    for (auto [index, offset] : llvm::zip(point, op.getOffsets()))
      index += cast<IntegerAttr>(offset).getInt();
  });
}

static void decodeInsertSlice(Decoder &d, InsertStridedSliceOp op) {
  VectorType part = op.getSourceVectorType();
  size_t lead = op.getType().getRank() - part.getRank();
  emitLanes(d, d.reg(op), op.getType(), [&](ArrayRef<int64_t> point) {
    Extents inner;
    for (auto [dimension, index, offset] : llvm::enumerate(point, op.getOffsets())) {
      inner.push_back(index - cast<IntegerAttr>(offset).getInt());
      if (inner.back() < 0 ||
          inner.back() >= (dimension < lead ? 1 : part.getDimSize(dimension - lead)))
        return LaneOf{d.reg(op.getDest()), laneAt(op.getType(), point)};
    }
    return LaneOf{d.reg(op.getValueToStore()), laneAt(part, ArrayRef(inner).drop_front(lead))};
  });
}

void decodeInterleave(Decoder &d, Operation *op) {
  Value result = op->getResult(0);
  emitLanes(d, d.reg(result), result.getType(), [&](ArrayRef<int64_t> point) {
    int64_t lane = laneAt(result.getType(), point);
    return LaneOf{d.reg(op->getOperand(lane % 2)), lane / 2};
  });
}

static void decodeDeinterleave(Decoder &d, DeinterleaveOp op) {
  for (OpResult half : op->getResults())
    decodePermutation(d, half, op.getSource(), [&](Extents &point) {
      point.back() = 2 * point.back() + half.getResultNumber();
    });
}

static void decodeShuffleOp(Decoder &d, ShuffleOp op) {
  ArrayRef<int64_t> positions = op.getMask();
  Reg result = d.reg(op->getResult(0));
  Regs from = d.regs(op->getOperands());
  int64_t bytes = result.bytes / int64_t(positions.size());
  Reg poison = llvm::any_of(positions, [](int64_t position) { return position < 0; })
                   ? d.undefined(op->getResult(0).getType())
                   : Reg();
  std::vector<Decoder::Piece> pieces;
  for (int64_t position : positions) {
    int64_t at = position * bytes;
    if (position < 0)
      pieces.push_back({poison, 0, bytes});
    else if (at < from[0].bytes)
      pieces.push_back({from[0], at, bytes});
    else
      pieces.push_back({from[1], at - from[0].bytes, bytes});
  }
  d.emitPieces(result, pieces);
}

static void decodeFromElements(Decoder &d, FromElementsOp op) {
  std::vector<Decoder::Piece> pieces;
  for (Reg element : d.regs(op.getElements()))
    pieces.push_back({element, 0, element.bytes});
  d.emitPieces(d.reg(op), pieces);
}

static void decodeToElements(Decoder &d, ToElementsOp op) {
  d.emit([results = d.regs(op.getElements()), from = d.reg(op.getSource())](Frame &f) {
    for (auto [lane, result] : llvm::enumerate(results))
      f.set(result, f.lanes(from) + int64_t(lane * result.bytes));
  });
}

void emitOverlay(Decoder &d, Value result, Value whole, Value part, int64_t offset) {
  Reg to = d.reg(whole);
  Reg from = d.reg(part);
  int64_t end = offset + from.bytes;
  // A chain of insertions builds its value in one register.
  if (!isa_and_present<InsertOp, LLVM::InsertValueOp, LLVM::InsertElementOp>(
          whole.getDefiningOp()) ||
      !whole.hasOneUse() || whole.getParentBlock() != result.getParentBlock() || !to.bytes)
    return d.emitPieces(d.reg(result),
                        {{to, 0, offset}, {from, 0, from.bytes}, {to, end, to.bytes - end}});
  d.bind(result, to);
  d.emit([to, from, offset](Frame &f) {
    copyBytes(f.data(to) + offset, f.data(from), from.bytes);
    if (!f.isMarked(to) && !f.isMarked(from))
      return;
    Mark *marks = f.markedLanes(to).marks;
    if (f.isMarked(from))
      copyBytes(marks + offset, f.marks(from), from.bytes);
    else
      std::memset(marks + offset, 0, from.bytes);
    // Most chains fill it from the front, so a search is seldom needed.
    f.isMarked(to) = marks[to.bytes - 1];
    if (!f.isMarked(to))
      f.settle(to);
  });
}

namespace {
/// The place of a part in a vector.
struct Position {
  Position(Decoder &d, Value vector, ArrayRef<OpFoldResult> position)
      : indices(d.indices(position)), shape(shapeOf(vector.getType())) {
    std::optional<SmallVector<int64_t>> known = getConstantIntValues(position);
    if (known && llvm::all_of(llvm::zip(*known, shape), [](auto pair) {
          return uint64_t(std::get<0>(pair)) < uint64_t(std::get<1>(pair));
        }))
      fixedOffset = laneAt(vector.getType(), *known) * elementBytesOf(vector.getType());
    else
      outside = d.mark();
  }

  /// The part's number, or else -1 with `result` made undefined.
  int64_t find(Frame &f, Reg result) const {
    int64_t number = 0;
    for (auto [index, size] : llvm::zip(indices, shape)) {
      if (f.isMarked(index) || uint64_t(f.peek(index)) >= uint64_t(size)) {
        f.setUndefined(result, f.isMarked(index) ? f.isMarked(index) : outside);
        return -1;
      }
      number = number * size + f.peek(index);
    }
    return number;
  }

  Regs indices;
  ArrayRef<int64_t> shape;
  std::optional<int64_t> fixedOffset;
  Mark outside = 0;
};
} // namespace

void decodeExtract(Decoder &d, Value result, Value vector, ArrayRef<OpFoldResult> position) {
  Position place(d, vector, position);
  Reg to = d.reg(result);
  Reg from = d.reg(vector);
  if (place.fixedOffset)
    return d.emit([to, from, at = *place.fixedOffset](Frame &f) { f.set(to, f.lanes(from) + at); });
  d.emit([to, from, place](Frame &f) {
    if (int64_t number = place.find(f, to); number >= 0)
      f.set(to, f.lanes(from) + number * to.bytes);
  });
}

void decodeInsert(Decoder &d, Value result, Value part, Value vector,
                  ArrayRef<OpFoldResult> position) {
  Position place(d, vector, position);
  if (place.fixedOffset)
    return emitOverlay(d, result, vector, part, *place.fixedOffset);
  d.emit([to = d.reg(result), whole = d.reg(vector), from = d.reg(part), place](Frame &f) {
    int64_t number = place.find(f, to);
    if (number < 0)
      return;
    f.set(to, f.lanes(whole));
    copyWindow({f.markedLanes(to) + number * from.bytes}, {f.lanes(from)}, {}, from.bytes);
    f.settle(to);
  });
}

static void decodeExtractOp(Decoder &d, ExtractOp op) {
  decodeExtract(d, op, op.getSource(), op.getMixedPosition());
}

static void decodeInsertOp(Decoder &d, InsertOp op) {
  decodeInsert(d, op, op.getValueToStore(), op.getDest(), op.getMixedPosition());
}

void decodeBitcast(Decoder &d, Operation *op) {
  Reg result = d.reg(op->getResult(0));
  Reg source = d.reg(op->getOperand(0));
  Format to = Format::of(op->getResult(0).getType());
  Format from = Format::of(op->getOperand(0).getType());
  if (to.bits == from.bits || (to.bits == 8 * to.bytes && from.bits == 8 * from.bytes)) {
    result.at = source.at;
    return d.bind(op->getResult(0), result);
  }
  d.emit([result, source, to, from](Frame &f) {
    std::memset(f.data(result), 0, 2 * size_t(result.bytes));
    for (size_t bit = 0; bit < size_t(result.bytes) / to.bytes * to.bits; ++bit) {
      size_t read = bit / from.bits * from.bytes * 8 + bit % from.bits;
      size_t written = bit / to.bits * to.bytes * 8 + bit % to.bits;
      f.data(result)[written / 8] |= (f.data(source)[read / 8] >> read % 8 & 1) << written % 8;
      if (f.isMarked(source) && f.marks(source)[read / 8])
        f.marks(result)[written / 8] = f.marks(source)[read / 8];
    }
    f.settle(result);
  });
}

void decodeStep(Decoder &d, Operation *op) {
  auto type = cast<VectorType>(op->getResult(0).getType());
  SmallVector<APInt> lanes;
  for (int64_t lane = 0; lane < type.getNumElements(); ++lane)
    lanes.push_back(APInt(64, lane).zextOrTrunc(Format::of(type).bits));
  d.bind(op->getResult(0), d.constant(DenseElementsAttr::get(type, lanes), type));
}

static void emitMask(Decoder &d, Value result, const Regs &bounds) {
  ArrayRef<int64_t> shape = shapeOf(result.getType());
  d.emit([mask = d.reg(result), bounds,
          shape = shape.empty() ? Extents{1} : Extents(shape)](Frame &f) {
    Extents sizes;
    for (auto [bound, size] : llvm::zip(bounds, shape)) {
      if (Mark mark = f.isMarked(bound))
        return f.setUndefined(mask, mark);
      sizes.push_back(std::clamp<int64_t>(f.peek(bound), 0, size));
    }
    uint8_t set = 1;
    std::memset(f.data(mask), 0, mask.bytes);
    f.isMarked(mask) = 0;
    copyWindow({{f.data(mask)}, rowMajorStrides(shape)}, {{&set}, Extents(shape.size(), 0)}, sizes,
               1);
  });
}

static void decodeCreateMask(Decoder &d, CreateMaskOp op) {
  emitMask(d, op, d.regs(op.getOperands()));
}

static void decodeConstantMask(Decoder &d, ConstantMaskOp op) {
  emitMask(d, op, d.indices(getAsIndexOpFoldResult(op.getContext(), op.getMaskDimSizes())));
}

static void decodeMask(Decoder &d, MaskOp op) {
  Operation *inner = op.getMaskableOp();
  if (inner) {
    d.regs(inner->getResults());
    if (!d.machine.failed() && !decodeTransfer(d, inner, op.getMask()) &&
        !decodeGather(d, inner, op.getMask()) && !decodeFold(d, inner, op.getMask()))
      return d.unsupported("it cannot mask '" + inner->getName().getStringRef() + "'");
  }
  Operation *yield = op.getMaskBlock()->getTerminator();
  if (!op.getPassthru())
    return d.emitMoves(d.regs(op.getResults()), yield->getOpOperands());
  Type type = op.getPassthru().getType();
  if (shapeOf(type) != shapeOf(op.getMask().getType()))
    return d.unsupported("its mask and its pass-through value differ in shape");
  emitArithmetic(d, arithmeticOf(d, "select", type, {op.getMask().getType(), type, type}),
                 d.reg(op.getResult(0)),
                 d.regs({op.getMask(), yield->getOperand(0), op.getPassthru()}));
}

void addVectorOps(OpTable &table) {
  table.add("vector.shape_cast", decodeBitcast);
  table.add("vector.bitcast", decodeBitcast);
  table.add("vector.interleave", decodeInterleave);
  table.add("vector.print", decodeNothing);
  table.add("vector.step", decodeStep);
  table.add("vector.fma", [](Decoder &d, Operation *op) { decodeArithmetic(d, op, "fma"); });
  table.addAll(decodeBroadcast, decodeTranspose, decodeExtractSlice, decodeInsertSlice,
               decodeDeinterleave, decodeShuffleOp, decodeFromElements, decodeToElements,
               decodeExtractOp, decodeInsertOp, decodeCreateMask, decodeConstantMask, decodeMask);
  addVectorMemoryOps(table);
  addVectorReductionOps(table);
}

} // namespace lockstep::interp
