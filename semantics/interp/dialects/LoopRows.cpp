// Runs the iterations of independent loops side by side, as the lanes of rows.
#include "semantics/interp/dialects/LoopBand.h"
#include "semantics/interp/engine/Row.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace lockstep::interp {

/// Fewer iterations are quicker one by one.
static constexpr int64_t shortestRow = 8;
/// From this length on, a row does not take in a further loop.
static constexpr int64_t decentRow = 96;
static constexpr int64_t lanesInAllRows = 1 << 20;

namespace {

/// The box of a band's iterations that is now running. The counters' registers hold its first.
struct Box {
  /// False if the iterations have to run one by one after all.
  bool begin(Frame &f);
  /// False after the last box.
  bool next(Frame &f);

  SmallVector<Decoder::Loop> loops;
  Regs read, written;
  std::deque<Row> rows;
  Extents steps, sizes, rowStrides;
  int64_t laneCount = 0;

private:
  bool isIndependent(Frame &f) const;
  void place(Frame &f);

  Extents trips, fullSizes, point;
};

/// A linear index in every lane.
struct Ramp {
  Formula first;
  Extents factors; ///< Of each counter.
};

bool Box::isIndependent(Frame &f) const {
  for (Reg own : written) {
    auto overlaps = [&](Reg other) {
      return other.at != own.at && f.view(own).mayOverlap(f.view(other));
    };
    if (!f.view(own).isInjective() || llvm::any_of(read, overlaps) ||
        llvm::any_of(written, overlaps))
      return false;
  }
  return true;
}

bool Box::begin(Frame &f) {
  trips.clear();
  steps.clear();
  for (const Decoder::Loop &loop : loops) {
    int64_t span = 0;
    if (f.isMarked(loop.lower) || f.isMarked(loop.upper) || f.isMarked(loop.step) ||
        llvm::SubOverflow(f.peek(loop.upper), f.peek(loop.lower), span) || span <= 0 ||
        f.peek(loop.step) <= 0)
      return false;
    steps.push_back(f.peek(loop.step));
    trips.push_back((span - 1) / steps.back() + 1);
  }
  if (elementCount(trips) < shortestRow || !isIndependent(f))
    return false;
  int64_t room = std::clamp<int64_t>(lanesInAllRows / int64_t(rows.size() + 1), 16, longRow);
  fullSizes.assign(trips.size(), 1);
  laneCount = 1;
  for (size_t n = trips.size(); n-- > 0 && laneCount < decentRow;)
    laneCount *= fullSizes[n] = std::min(trips[n], room / laneCount);
  for (Row &row : rows)
    row.reserve(laneCount);
  point.assign(trips.size(), 0);
  place(f);
  return true;
}

bool Box::next(Frame &f) {
  for (size_t n = trips.size(); n-- > 0; point[n] = 0) {
    if (trips[n] - point[n] > fullSizes[n]) {
      point[n] += fullSizes[n];
      place(f);
      return true;
    }
  }
  return false;
}

void Box::place(Frame &f) {
  sizes.clear();
  for (auto [n, loop] : llvm::enumerate(loops)) {
    sizes.push_back(std::min(fullSizes[n], trips[n] - point[n]));
    f.setInteger(loop.counter, f.peek(loop.lower) + point[n] * steps[n]);
  }
  rowStrides = rowMajorStrides(sizes);
  laneCount = elementCount(sizes);
}

/// Decodes a band's body a second time. What is the same in all iterations stays a register.
class RowDecoder {
public:
  RowDecoder(Decoder &d, const LoopBand &band, Box &box) : d(d), band(band), box(box) {}

  void decodeBlock(Block &block) {
    for (Operation &op : block.without_terminator()) {
      if (d.machine.failed())
        return;
      llvm::SaveAndRestore scope(d.current, &op);
      std::optional<ElementAccess> access = ElementAccess::of(&op);
      if (op.getNumRegions())
        decodeLoop(cast<LoopLikeOpInterface>(op));
      else if (access && (access->stores || band.varies(access->value)))
        decodeAccess(*access);
      else if (op.getNumResults() == 0 || !band.varies(op.getResult(0)))
        d.decodeOp(&op);
      else if (band.linearOf(op.getResult(0)))
        continue; // Whatever uses it works it out.
      else if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
        decodeApply(apply);
      else
        decodeArithmetic(&op);
    }
  }

private:
  Row *newRow(Type type) { return &box.rows.emplace_back(Row{{}, bytesOf(type)}); }
  Row *define(Value value) { return rows[value] = newRow(value.getType()); }

  Ramp rampOf(const LinearIndex &index) {
    Ramp ramp{{index.constant}};
    for (auto [value, factor] : index.terms)
      ramp.first.terms.push_back({d.reg(value).at, factor});
    for (Value counter : band.counters)
      ramp.factors.push_back(index.terms.lookup(counter));
    return ramp;
  }

  Row *rowOf(Value value) {
    if (Row *known = rows.lookup(value))
      return known;
    Row *row = newRow(value.getType());
    if (!band.varies(value))
      d.emit([row, &box = box, from = d.reg(value)](Frame &f) {
        row->repeat(f.lanes(from), box.laneCount);
      });
    else
      d.emit([row, &box = box, ramp = rampOf(*band.linearOf(value))](Frame &f) {
        Mark mark = 0;
        uint64_t first = ramp.first.evaluate(f.machine, [&](unsigned at) {
          mark = mark ? mark : f.isMarked(Reg{at});
          return f.peek(Reg{at});
        });
        row->lanes = {row->own.data, mark ? row->own.marks : nullptr};
        if (mark)
          std::memset(row->own.marks, mark, 8 * box.laneCount);
        // Each loop repeats the lanes of those inside it, shifted.
        auto *lanes = reinterpret_cast<uint64_t *>(row->own.data);
        lanes[0] = first;
        for (size_t n = box.sizes.size(); n-- > 0;)
          for (int64_t run = box.rowStrides[n], lane = run; lane < run * box.sizes[n]; ++lane)
            lanes[lane] = lanes[lane - run] + uint64_t(ramp.factors[n]) * box.steps[n];
      });
    return row;
  }
  SmallVector<Row *> rowsOf(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return rowOf(value); });
  }

  void decodeArithmetic(Operation *op) {
    std::optional<Arithmetic> arithmetic = arithmeticOf(d, op, arithmeticNameOf(op));
    if (!arithmetic)
      return;
    d.emit([operands = rowsOf(op->getOperands()), result = define(op->getResult(0)), &box = box,
            arithmetic = *arithmetic](Frame &f) {
      std::array<Lanes, 3> from;
      for (auto [lanes, row] : llvm::zip(from, operands))
        lanes = row->lanes;
      result->lanes = result->own;
      if (!arithmetic.apply(f.machine, result->lanes, from, box.laneCount))
        result->lanes.marks = nullptr;
      f.machine.spend(box.laneCount);
    });
  }

  void decodeApply(affine::AffineApplyOp op) {
    d.emit([operands = rowsOf(op->getOperands()), result = define(op), &box = box,
            formula = Formula::of(op.getMap())[0]](Frame &f) {
      result->lanes = {result->own.data};
      for (int64_t lane = 0; lane < box.laneCount; ++lane) {
        Mark mark = 0;
        int64_t value = formula.evaluate(
            f.machine, [&](unsigned n) { return operands[n]->indexAt(lane, mark); });
        result->setLane(lane, box.laneCount, &value, mark);
      }
      f.machine.spend(box.laneCount);
    });
  }

  void decodeAccess(const ElementAccess &access) {
    Row *row = access.stores ? rowOf(access.value) : define(access.value);
    std::vector<Ramp> ramps;
    for (const Formula &formula : access.indices) {
      std::optional<LinearIndex> index = band.linearOf(formula, access.operands);
      if (!index)
        return decodeAccessByLane(access, row);
      ramps.push_back(rampOf(*index));
    }
    d.emit([row, ramps, &box = box, memory = d.reg(access.memory), stores = access.stores,
            isReadOnly = !band.written.contains(access.memory), part = View()](Frame &f) mutable {
      const View &view = f.view(memory);
      part.elementBytes = view.elementBytes;
      part.base = view.base;
      part.offset = view.offset;
      part.sizes = box.sizes;
      part.strides.assign(box.sizes.size(), 0);
      for (auto [i, ramp] : llvm::enumerate(ramps)) {
        int64_t first = ramp.first.evaluateIn(f);
        __int128 low = first;
        __int128 high = first;
        for (auto [n, size] : llvm::enumerate(box.sizes)) {
          auto slope = size > 1 ? int64_t(uint64_t(ramp.factors[n]) * box.steps[n]) : 0;
          (slope < 0 ? low : high) += __int128(slope) * (size - 1);
          part.strides[n] += int64_t(uint64_t(slope) * view.strides[i]);
        }
        if (low < 0 || high >= view.sizes[i])
          return void(f.machine.checkRange(int64_t(low < 0 ? std::max<__int128>(low, INT64_MIN)
                                                           : std::min<__int128>(high, INT64_MAX)),
                                           1, 1, view.sizes[i], i));
        part.offset += first * view.strides[i];
      }
      // A reference that outlived this would keep a tensor from being updated in place.
      llvm::SaveAndRestore hold(part.buffer, view.buffer);
      if (!f.machine.checkAccess(part, stores) || !f.machine.spend(box.laneCount))
        return;
      if (stores)
        return part.write({row->lanes, box.rowStrides});
      bool isContiguous = true;
      for (auto [size, stride, dense] : llvm::zip(box.sizes, part.strides, box.rowStrides))
        isContiguous &= size == 1 || stride == dense;
      if (isContiguous && isReadOnly)
        row->lanes = part.window().first;
      else
        row->gather(part.window(), box.sizes, box.rowStrides);
      if (row->lanes.marks && !firstMark(row->lanes.marks, box.laneCount * row->elementBytes))
        row->lanes.marks = nullptr;
    });
  }

  void decodeAccessByLane(const ElementAccess &access, Row *row) {
    d.emit([row, operands = rowsOf(access.operands), indices = access.indices, &box = box,
            memory = d.reg(access.memory), stores = access.stores](Frame &f) {
      const View &view = f.view(memory);
      int64_t bytes = row->elementBytes;
      if (!stores)
        row->lanes = {row->own.data};
      for (int64_t lane = 0; lane < box.laneCount; ++lane) {
        int64_t at = f.locate(view, stores, [&](size_t i) {
          Mark mark = 0;
          int64_t index = indices[i].evaluate(
              f.machine, [&](unsigned n) { return operands[n]->indexAt(lane, mark); });
          if (mark)
            f.machine.failUndefined(mark, "an address");
          return index;
        });
        if (at < 0)
          return;
        Lanes element = view.buffer->lanes() + at;
        if (stores)
          view.buffer->write(at, row->lanes + lane * bytes, bytes);
        else
          row->setLane(lane, box.laneCount, element.data, firstMark(element.marks, bytes));
      }
      f.machine.spend(box.laneCount);
    });
  }

  void emitCopies(ArrayRef<Row *> to, SmallVector<Row *> from) {
    auto copy = [&](Row *target, Row *source) {
      d.emit([=, &box = box](Frame &) { target->copy(source->lanes, box.laneCount); });
    };
    for (Row *&source : from)
      if (llvm::is_contained(to, source)) {
        Row *held = &box.rows.emplace_back(Row{{}, source->elementBytes});
        copy(held, source);
        source = held;
      }
    for (auto [target, source] : llvm::zip(to, from))
      copy(target, source);
  }

  /// All lanes go through a loop in the body together.
  void decodeLoop(LoopLikeOpInterface loop) {
    Block &body = loop->getRegion(0).front();
    SmallVector<Row *> carried;
    for (auto [argument, result] : llvm::zip(loop.getRegionIterArgs(), loop->getResults()))
      carried.push_back(rows[result] = define(argument));
    emitCopies(carried, rowsOf(loop.getInits()));
    d.emitLoops(emitBounds(d, loop), [&] {
      decodeBlock(body);
      if (!d.machine.failed())
        emitCopies(carried, rowsOf(body.getTerminator()->getOperands()));
    });
  }

  Decoder &d;
  const LoopBand &band;
  Box &box;
  DenseMap<Value, Row *> rows;
};

} // namespace

void emitAsRowsOr(Decoder &d, Operation *loop, function_ref<void()> oneByOne) {
  // Overflows are counted in order, and a task or a thread may be suspended in a loop.
  std::optional<LoopBand> band = d.machine.options.overflows || d.kernel || d.isInGpuKernel
                                     ? std::nullopt
                                     : LoopBand::choose(loop);
  if (!band)
    return oneByOne();
  auto box = std::make_shared<Box>();
  for (Operation *level : band->loops) {
    llvm::append_range(box->loops, emitBounds(d, level));
    for (Operation &inner : level->getRegion(0).front())
      if (level != band->loops.back() && inner.hasTrait<OpTrait::ConstantLike>())
        d.decodeOp(&inner);
  }
  box->read = d.regs(band->read.getArrayRef());
  box->written = d.regs(band->written.getArrayRef());
  Label *plain = d.label();
  Label *top = d.label();
  Label *end = d.label();
  d.emitJumpIf(plain, [box](Frame &f) { return f.machine.launch || !box->begin(f); });
  d.place(top);
  RowDecoder(d, *band, *box).decodeBlock(band->loops.back()->getRegion(0).front());
  d.emitJumpIf(top, [box](Frame &f) { return box->next(f); });
  d.emitJump(end);
  d.place(plain);
  oneByOne();
  d.place(end);
}

} // namespace lockstep::interp
