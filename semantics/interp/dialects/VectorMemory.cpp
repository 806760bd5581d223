// The vector ops that read and write tensors and memrefs.
#include "semantics/interp/dialects/Vectors.h"

using namespace mlir;
using namespace mlir::vector;

namespace lockstep::interp {

int64_t addressLane(Frame &f, Reg vector, int64_t lane) {
  int64_t bytes = vector.laneBytes;
  Lanes element = f.lanes(vector) + lane * bytes;
  if (Mark mark = firstMark(element.marks, bytes))
    f.machine.failUndefined(mark, "an address");
  uint64_t value = 0;
  copyBytes(&value, element.data, std::min<int64_t>(bytes, 8));
  return llvm::SignExtend64(value, vector.bits);
}

void LaneAccess::run(Frame &f, function_ref<std::pair<Buffer *, int64_t>(int64_t)> place) const {
  Lanes lanes = stores ? f.lanes(vector) : f.markedLanes(vector);
  for (int64_t lane = 0; lane * laneBytes < vector.bytes; ++lane) {
    if (!isLaneSet(f, mask, lane))
      continue;
    auto [buffer, at] = place(lane);
    if (f.machine.failed() || !f.machine.checkAccess(buffer, at, laneBytes, stores))
      break;
    Lanes own = lanes + lane * laneBytes;
    if (stores) {
      buffer->write(at, own, laneBytes);
      continue;
    }
    Lanes from = buffer->lanes() + at;
    copyBytes(own.data, from.data, laneBytes);
    if (from.marks)
      copyBytes(own.marks, from.marks, laneBytes);
    else
      std::memset(own.marks, 0, laneBytes);
  }
  if (!stores)
    f.settle(vector);
}

/// Moves a whole vector, whose first lane is `offset` elements into `memory`.
static void accessBox(Frame &f, Reg vector, const View &memory, int64_t offset,
                      ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides, bool stores) {
  Buffer *buffer = memory.buffer.get();
  int64_t bytes = memory.elementBytes;
  int64_t at = memory.base + offset * bytes;
  int64_t low = 0;
  int64_t high = 0;
  int64_t dense = 1;
  bool isContiguous = true;
  for (size_t i = sizes.size(); i-- > 0; dense *= sizes[i]) {
    (strides[i] < 0 ? low : high) += (sizes[i] - 1) * strides[i];
    isContiguous &= sizes[i] == 1 || strides[i] == dense;
  }
  if (!f.machine.checkBounds(buffer, at + low * bytes, (high - low + 1) * bytes, stores))
    return;
  if (f.machine.launch && isContiguous)
    f.machine.checkRace(*buffer, at, vector.bytes, bytes, stores);
  else if (f.machine.watchesAccesses())
    f.machine.checkRace({buffer, bytes, at, 0, Extents(sizes), Extents(strides)}, stores);
  if (stores && isContiguous)
    buffer->write(at, f.lanes(vector), vector.bytes);
  else if (stores)
    buffer->write(at, strides, {f.lanes(vector), rowMajorStrides(sizes)}, sizes, bytes);
  else if (isContiguous)
    f.set(vector, buffer->lanes() + at);
  else
    f.set(vector, {buffer->lanes() + at, strides}, sizes, bytes);
}

namespace {

class Transfer {
public:
  Transfer(Decoder &d, VectorTransferOpInterface op, Value outerMask, Reg memory, Reg vector,
           Reg padding)
      : memory(memory), vector(vector), padding(padding),
        mask(d.reg(outerMask ? outerMask : op.getMask())), indices(d.regs(op.getIndices())),
        sizes(op.getVectorType().getShape().take_front(op.getTransferRank())),
        reach(indices.size(), 1), mayLeave(indices.size(), false), strides(sizes.size(), 0),
        start(indices.size()) {
    for (auto [n, result] : llvm::enumerate(op.getPermutationMap().getResults())) {
      auto dimension = dyn_cast<AffineDimExpr>(result);
      along.push_back(dimension ? int64_t(dimension.getPosition()) : -1);
      if (dimension) {
        reach[along[n]] = sizes[n];
        mayLeave[along[n]] = !op.isDimInBounds(n);
      }
    }
  }

  void operator()(Frame &f) {
    View &view = f.view(memory);
    if (stores() && isTensor && !f.makeWritable(view))
      return;
    int64_t offset = view.offset;
    bool isWhole = !mask.bytes || (!f.isMarked(mask) && !std::memchr(f.data(mask), 0, mask.bytes));
    for (size_t i = 0; i < indices.size(); ++i) {
      start[i] = f.integer(indices[i]);
      isWhole &= start[i] >= 0 && start[i] <= view.sizes[i] - reach[i];
      offset += start[i] * view.strides[i];
    }
    if (!isWhole)
      return runByLane(f, view);
    for (size_t n = 0; n < sizes.size(); ++n)
      strides[n] = along[n] < 0 ? 0 : view.strides[along[n]];
    accessBox(f, vector, view, offset, sizes, strides, stores());
  }

  bool isTensor = false;

private:
  bool stores() const { return padding.bytes == 0; }

  void runByLane(Frame &f, const View &view) const {
    int64_t bytes = view.elementBytes;
    // A mask's dimensions are in the order of the memory's.
    Extents maskStrides = rowMajorStrides(reach);
    Extents point(sizes.size(), 0);
    Extents index = start;
    Lanes lanes = stores() ? f.lanes(vector) : f.markedLanes(vector);
    do {
      int64_t maskLane = 0;
      bool isInside = true;
      for (auto [step, i] : llvm::zip(point, along)) {
        if (i < 0)
          continue;
        index[i] = start[i] + step;
        maskLane += step * maskStrides[i];
        isInside &= !mayLeave[i] || uint64_t(index[i]) < uint64_t(view.sizes[i]);
      }
      Lanes from = f.lanes(padding);
      if (isInside && isLaneSet(f, mask, maskLane)) {
        int64_t at = f.locate(view, stores(), [&](size_t i) { return index[i]; });
        if (at < 0)
          return;
        if (stores())
          view.buffer->write(at, lanes, bytes);
        from = view.buffer->lanes() + at;
      }
      if (!stores()) {
        copyBytes(lanes.data, from.data, bytes);
        std::memset(lanes.marks, from.marks ? firstMark(from.marks, bytes) : 0, bytes);
      }
      lanes = lanes + bytes;
    } while (advance(point, sizes));
    if (!stores())
      f.settle(vector);
  }

  Reg memory, vector, padding, mask;
  Regs indices;
  Extents sizes;
  Extents along; ///< For each of the vector's dimensions, the memory's, or -1 for a broadcast.
  Extents reach; ///< For each of the memory's dimensions, how many elements are touched.
  SmallVector<bool> mayLeave;
  Extents strides, start;
};

/// Where a load, store, gather or scatter begins. Its lanes need only stay in the allocation.
struct Start {
  Start(Decoder &d, Value base, Regs at, VectorType type)
      : memory(d.reg(base)), indices(std::move(at)) {
    if (!isa<VectorType>(getElementTypeOrSelf(base)))
      sizes = type.getShape();
    if (sizes.size() > indices.size() && elementCount(sizes) == 1)
      sizes = {};
  }

  int64_t offset(Frame &f) const {
    const View &view = f.view(memory);
    int64_t sum = view.offset;
    for (size_t i = 0; i < indices.size(); ++i) {
      int64_t index = f.integer(indices[i]);
      if (i + sizes.size() < indices.size() && uint64_t(index) >= uint64_t(view.sizes[i]))
        f.machine.checkRange(index, 1, 1, view.sizes[i], i);
      sum += index * view.strides[i];
    }
    return sum;
  }

  Reg memory;
  Regs indices;
  ArrayRef<int64_t> sizes;
};

} // namespace

bool decodeTransfer(Decoder &d, Operation *op, Value mask) {
  if (auto read = dyn_cast<TransferReadOp>(op)) {
    d.emit(Transfer(d, read, mask, d.reg(read.getBase()), d.reg(read), d.reg(read.getPadding())));
    return true;
  }
  auto write = dyn_cast<TransferWriteOp>(op);
  if (!write)
    return false;
  Reg memory = d.reg(write.getResult() ? write.getResult() : write.getBase());
  d.emitMoves(memory, d.source(write.getBaseMutable()));
  Transfer transfer(d, write, mask, memory, d.reg(write.getVector()), Reg());
  transfer.isTensor = bool(write.getResult());
  d.emit(std::move(transfer));
  return true;
}

void emitVectorAccess(Decoder &d, Value vector, Value memref, Regs indices, bool stores) {
  Start start(d, memref, std::move(indices), cast<VectorType>(vector.getType()));
  if (start.sizes.size() > start.indices.size())
    return d.unsupported("the vector has more dimensions than the memref");
  d.emit([start, vector = d.reg(vector), stores](Frame &f) {
    const View &view = f.view(start.memory);
    accessBox(f, vector, view, start.offset(f), start.sizes,
              ArrayRef(view.strides).take_back(start.sizes.size()), stores);
  });
}

static void decodeLoadOp(Decoder &d, LoadOp op) {
  emitVectorAccess(d, op, op.getBase(), d.regs(op.getIndices()), false);
}

static void decodeStoreOp(Decoder &d, StoreOp op) {
  emitVectorAccess(d, op.getValueToStore(), op.getBase(), d.regs(op.getIndices()), true);
}

template <typename Op>
static void decodeUnder(Decoder &d, Op op, Reg mask) {
  constexpr bool stores = llvm::is_one_of<Op, MaskedStoreOp, ScatterOp, CompressStoreOp>::value;
  constexpr bool isIndexed = llvm::is_one_of<Op, GatherOp, ScatterOp>::value;
  constexpr bool isPacked = llvm::is_one_of<Op, ExpandLoadOp, CompressStoreOp>::value;
  LaneAccess access{{}, mask, elementBytesOf(op.getVectorType()), stores};
  Value base = op.getBase();
  if constexpr (stores) {
    emitDestination(d, op, op.getBaseMutable());
    base = op->getNumResults() ? op->getResult(0) : base;
    access.vector = d.reg(op.getValueToStore());
  } else {
    access.vector = d.reg(op);
    d.emitMove(access.vector, d.reg(op.getPassThru()));
  }
  ValueRange at;
  Reg offsets;
  if constexpr (isIndexed) {
    at = op.getOffsets();
    offsets = d.reg(op.getIndices());
  } else {
    at = op.getIndices();
  }
  d.emit([access, offsets, start = Start(d, base, d.regs(at), op.getVectorType())](Frame &f) {
    const View &view = f.view(start.memory);
    std::optional<int64_t> first;
    int64_t taken = 0;
    access.run(f, [&](int64_t lane) {
      if (!first)
        first = start.offset(f);
      int64_t position = *first;
      if (isIndexed || isPacked) {
        int64_t step = view.strides.empty() ? 1 : view.strides.back();
        position += (isIndexed ? addressLane(f, offsets, lane) : taken++) * step;
      } else {
        for (auto [size, stride] :
             llvm::zip(llvm::reverse(start.sizes), llvm::reverse(view.strides))) {
          position += lane % size * stride;
          lane /= size;
        }
      }
      return std::pair(view.buffer.get(), view.base + position * view.elementBytes);
    });
  });
}

template <typename Op>
static void decodeMasked(Decoder &d, Op op) {
  decodeUnder(d, op, d.reg(op.getMask()));
}

bool decodeGather(Decoder &d, Operation *op, Value mask) {
  auto gather = dyn_cast<GatherOp>(op);
  if (!gather)
    return false;
  Type type = mask.getType();
  Reg both = d.scratch(type);
  emitArithmetic(d, arithmeticOf(d, "andi", type, {type, type}), both,
                 d.regs({mask, gather.getMask()}));
  decodeUnder(d, gather, both);
  return true;
}

static void decodeTypeCast(Decoder &d, TypeCastOp op) {
  d.emit([result = d.reg(op), from = d.reg(op.getMemref()), shape = op.getType().getShape(),
          bytes = elementBytesOf(op.getType())](Frame &f) {
    View &view = f.view(result) = f.view(from);
    view.base = view.firstByte();
    view.offset = 0;
    view.elementBytes = bytes;
    view.reshape(shape);
  });
}

void addVectorMemoryOps(OpTable &table) {
  for (StringRef name : {"vector.transfer_read", "vector.transfer_write"})
    table.add(name, [](Decoder &d, Operation *op) { decodeTransfer(d, op, {}); });
  table.addAll(decodeLoadOp, decodeStoreOp, decodeMasked<MaskedLoadOp>, decodeMasked<MaskedStoreOp>,
               decodeMasked<GatherOp>, decodeMasked<ScatterOp>, decodeMasked<ExpandLoadOp>,
               decodeMasked<CompressStoreOp>, decodeTypeCast);
}

} // namespace lockstep::interp
