#include "semantics/interp/dialects/LinalgRows.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace lockstep::interp {

/// From this length on, a row is not made longer at the price of gathering.
static constexpr int64_t decentRow = 40;
/// The bytes that can be expected to stay in the second level of cache.
static constexpr int64_t cacheBytes = 256 << 10;

// Decoding.

unsigned RowNest::rowOf(Decoder &d, Value value) {
  auto [entry, isNew] = rowNumbers.try_emplace(value, rows.size());
  if (isNew) {
    rows.push_back({{{}, bytesOf(value.getType())}});
    uniforms.emplace_back(entry->second, d.reg(value));
  }
  return entry->second;
}

void RowNest::joinWithMultiply(Step &add) {
  if (!isa<arith::AddFOp, arith::AddIOp>(add.op) || !add.arithmetic.isPlain())
    return;
  for (unsigned side : {0, 1}) {
    auto multiply = llvm::find_if(steps, [&](const Step &step) {
      return step.result == add.operands[side] && isa<arith::MulFOp, arith::MulIOp>(step.op) &&
             step.op->hasOneUse() && step.arithmetic.isPlain();
    });
    if (multiply == steps.end())
      continue;
    add.repeating = Arithmetic::multiplyThenAdd(add.arithmetic.result, true);
    if (!add.repeating)
      return;
    add.arithmetic = *Arithmetic::multiplyThenAdd(add.arithmetic.result, false);
    add.operands = {multiply->operands[0], multiply->operands[1], add.operands[1 - side]};
    steps.erase(multiply);
    return;
  }
}

bool RowNest::decodeStep(Decoder &d, Operation *op) {
  if (op->getNumResults() != 1 || !op->getResult(0).getType().isIntOrIndexOrFloat())
    return false;
  if (isa<arith::ConstantOp>(op))
    return true; // It already has a register.
  Step step;
  step.op = op;
  ValueRange operands = op->getOperands();
  if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    step.kind = Step::Kind::Index;
    step.loop = index.getDim();
  } else if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    step.kind = Step::Kind::Apply;
    step.formula = Formula::of(apply.getMap())[0];
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    step.kind = Step::Kind::Extract;
    step.tensor = d.reg(extract.getTensor());
    operands = extract.getIndices();
  } else if (StringRef name = arithmeticNameOf(op); !name.empty()) {
    step.arithmetic = arithmeticOf(d, op, name).value_or(Arithmetic());
    if (step.arithmetic.poison)
      step.arithmetic.poison = d.machine.markFor(op);
  } else {
    return false;
  }
  for (Value operand : operands)
    step.operands.push_back(rowOf(d, operand));
  step.result = rowNumbers[op->getResult(0)] = rows.size();
  rows.push_back({{{}, bytesOf(op->getResult(0).getType())}});
  ++opCount;
  joinWithMultiply(step);
  steps.push_back(std::move(step));
  return true;
}

std::unique_ptr<RowNest> RowNest::decode(Decoder &d, linalg::LinalgOp op) {
  auto nest = std::make_unique<RowNest>();
  Block &body = *op.getBlock();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (auto [operand, map] : llvm::zip(op->getOpOperands(), maps)) {
    Access access{Formula::of(map)};
    if (llvm::any_of(access.indices, [](const Formula &i) { return !i.nonlinear.empty(); }))
      return nullptr;
    unsigned number = nest->rows.size();
    Reg reg = d.reg(operand.get());
    if (number < body.getNumArguments()) {
      nest->rowNumbers[body.getArgument(number)] = number;
      access.isRead = reg.isView && !body.getArgument(number).use_empty();
    }
    if (!reg.isView)
      nest->uniforms.emplace_back(number, reg);
    nest->rows.push_back({{{}, reg.isView ? elementBytesOf(operand.get().getType()) : reg.bytes}});
    nest->accesses.push_back(std::move(access));
  }
  for (Operation &inner : body.without_terminator())
    if (!nest->decodeStep(d, &inner))
      return nullptr;

  size_t inputs = op.getNumDpsInputs();
  ArrayRef<AffineMap> outputMaps = ArrayRef(maps).drop_front(inputs);
  if (outputMaps.empty())
    return nullptr;
  for (auto [number, value] : llvm::enumerate(body.getTerminator()->getOperands())) {
    unsigned row = nest->rowOf(d, value);
    // An output's row may be its memory, which storing an earlier output would change.
    if (row >= inputs && row < maps.size())
      return nullptr;
    nest->accesses[inputs + number].yielded = row;
  }
  for (AffineExpr index : outputMaps[0].getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(index);
        loop && !llvm::is_contained(nest->freeLoops, loop.getPosition()) &&
        llvm::all_of(outputMaps,
                     [&](AffineMap map) { return llvm::is_contained(map.getResults(), index); }))
      nest->freeLoops.push_back(loop.getPosition());
  const Step *last = nest->steps.empty() ? nullptr : &nest->steps.back();
  nest->lastStepIsOutput = last && outputMaps.size() == 1 && last->kind == Step::Kind::Arithmetic &&
                           last->arithmetic.hazard == Arithmetic::Hazard::None &&
                           !last->arithmetic.isSelect &&
                           nest->accesses.back().yielded == last->result;
  return nest;
}

// Planning a run.

bool RowNest::bind(ArrayRef<const View *> views, ArrayRef<int64_t> trips) {
  for (auto [access, view] : llvm::zip(accesses, views)) {
    access.view = view;
    access.loopStrides.assign(trips.size(), 0);
    access.start = view->offset;
    access.loadedLanes = 0;
    for (auto [index, size, stride] : llvm::zip(access.indices, view->sizes, view->strides)) {
      __int128 low = index.constant;
      __int128 high = index.constant;
      for (Formula::Term term : index.terms) {
        (term.factor < 0 ? low : high) += __int128(term.factor) * (trips[term.input] - 1);
        access.loopStrides[term.input] += term.factor * stride;
      }
      if (low < 0 || high >= size)
        return false;
      access.start += index.constant * stride;
    }
  }
  for (const Access &output : accesses) {
    if (!output.yielded)
      continue;
    if (!output.view->isInjective())
      return false;
    for (const Access &other : accesses) {
      if (&other == &output || other.view->buffer != output.view->buffer)
        continue;
      bool isInPlace = freeLoops.size() == trips.size() && accesses.back().yielded &&
                       !accesses[accesses.size() - 2].yielded && other.start == output.start &&
                       other.loopStrides == output.loopStrides &&
                       other.view->base == output.view->base &&
                       other.view->elementBytes == output.view->elementBytes;
      if (output.view->mayOverlap(*other.view) && !isInPlace)
        return false;
    }
  }
  return true;
}

void RowNest::chooseLanes(ArrayRef<int64_t> trips) {
  laneLoops.clear();
  laneTrips.clear();
  laneCount = 1;
  for (unsigned loop : llvm::reverse(freeLoops)) {
    if (trips[loop] == 1)
      continue;
    auto continuesRow = [&](const Access &access) {
      return access.loopStrides[loop] == access.loopStrides[laneLoops[0]] * laneTrips[0];
    };
    auto staysUniform = [&](const Access &access) {
      return access.isRead && access.loopStrides[loop] == 0 &&
             llvm::all_of(laneLoops, [&](unsigned lane) { return access.loopStrides[lane] == 0; });
    };
    // An operand that is uniform differs along another free loop, which can reuse the gathers.
    if (laneCount * 2 > longRow ||
        (laneCount >= decentRow && !llvm::all_of(accesses, continuesRow) &&
         !(continuesRow(accesses.back()) && llvm::any_of(accesses, staysUniform))))
      break;
    laneLoops.insert(laneLoops.begin(), loop);
    laneTrips.insert(laneTrips.begin(), std::min(trips[loop], longRow / laneCount));
    laneCount *= laneTrips[0];
    if (laneTrips[0] < trips[loop])
      break;
  }
  rowStrides = rowMajorStrides(laneTrips);
  for (Access &access : accesses) {
    access.laneStrides.clear();
    for (unsigned loop : laneLoops)
      access.laneStrides.push_back(access.loopStrides[loop]);
    access.isContiguous = access.laneStrides == rowStrides;
  }
}

/// Any free loop may be the sweep, in blocks, and so may the last of the others. This weighs what
/// each would have to fetch anew for every row.
void RowNest::chooseSweep(ArrayRef<int64_t> trips) {
  int64_t outputBytes = accesses.back().view->elementBytes;
  auto costOf = [&](const Access &access) -> double {
    if (access.isUniform() || !(access.isRead || access.yielded))
      return 0;
    if (!access.isContiguous)
      return access.yielded ? 16 : 8;
    int64_t bytes = access.view->elementBytes;
    bool streams = !access.yielded && elementCount(access.view->sizes) * bytes > cacheBytes;
    return 1 + 3 * streams + 2 * (bytes != outputBytes);
  };
  int64_t block = std::clamp<int64_t>(cacheBytes / laneCount / outputBytes, 1, longRow);
  sweepLoop.reset();
  sweepLength = 1;
  double best = HUGE_VAL;
  bool isLastBound = true;
  for (unsigned loop = trips.size(); loop-- > 0;) {
    bool isFree = llvm::is_contained(freeLoops, loop);
    if (trips[loop] == 1 || llvm::is_contained(laneLoops, loop) ||
        (!isFree && !std::exchange(isLastBound, false)))
      continue;
    int64_t length = std::min(trips[loop], isFree ? block : longRow);
    double cost = (8 + 2048.0 / double(laneCount)) / double(length);
    for (const Access &access : accesses)
      cost += costOf(access) / double(access.loopStrides[loop] ? 1 : length);
    if (cost < best) {
      best = cost;
      sweepLoop = loop;
      sweepLength = length;
    }
  }
}

void RowNest::classifyRows() {
  for (BodyRow &row : rows)
    row.isSpread = false;
  for (auto [access, row] : llvm::zip(accesses, rows)) {
    access.sweepBytes = sweepLoop ? access.loopStrides[*sweepLoop] * row.elementBytes : 0;
    access.isHeld = access.yielded && !access.isContiguous && access.sweepBytes == 0;
    row.isUniform = access.isUniform();
    row.isSteady = !access.yielded && access.sweepBytes == 0;
  }
  for (Step &step : steps) {
    BodyRow &result = rows[step.result];
    bool isIndex = step.kind == Step::Kind::Index;
    // Overflows are counted at every point.
    result.isUniform = isIndex ? !llvm::is_contained(laneLoops, step.loop) : !step.arithmetic.watch;
    result.isSteady = isIndex ? step.loop != sweepLoop : !step.arithmetic.watch;
    for (unsigned operand : step.operands) {
      result.isUniform &= rows[operand].isUniform;
      result.isSteady &= rows[operand].isSteady;
    }
    if (step.repeating && rows[step.operands[1]].isUniform)
      std::swap(step.operands[0], step.operands[1]);
    step.repeats = step.repeating && rows[step.operands[0]].isUniform;
    for (unsigned operand : llvm::drop_begin(step.operands, step.repeats))
      rows[operand].isSpread |= !result.isUniform;
  }
  for (const Access &access : accesses)
    if (access.yielded)
      rows[*access.yielded].isSpread = true;
  for (BodyRow &row : rows)
    row.isSpread &= laneCount > 1;
}

// Running.

bool RowNest::checkRaces(Machine &machine, ArrayRef<int64_t> trips) const {
  return llvm::all_of(accesses, [&](const Access &access) {
    const View &view = *access.view;
    return !(access.isRead || access.yielded) ||
           machine.checkRace({view.buffer, view.elementBytes, view.base, access.start,
                              Extents(trips), access.loopStrides},
                             access.yielded.has_value());
  });
}

bool RowNest::run(Frame &f, ArrayRef<const View *> views, ArrayRef<int64_t> trips) {
  if (!bind(views, trips))
    return false;
  if (f.machine.watchesAccesses() && !checkRaces(f.machine, trips))
    return true;
  chooseLanes(trips);
  chooseSweep(trips);
  classifyRows();
  for (Row &row : rows)
    row.reserve(laneCount);
  for (auto [number, reg] : uniforms)
    rows[number].repeat(f.lanes(reg), rows[number].isSpread ? laneCount : 1);

  // Only the outermost of a row's loops can have more trips than the row has room for.
  Extents stride(trips.size(), 1);
  for (auto [loop, count] : llvm::zip(laneLoops, laneTrips))
    stride[loop] = count;
  if (sweepLoop)
    stride[*sweepLoop] = sweepLength;
  SmallVector<unsigned, 8> order = llvm::to_vector<8>(freeLoops);
  for (unsigned loop = 0; loop < trips.size(); ++loop)
    if (!llvm::is_contained(freeLoops, loop))
      order.push_back(loop);
  llvm::erase_if(order, [&](unsigned loop) { return stride[loop] >= trips[loop]; });

  point.assign(trips.size(), 0);
  for (size_t level = 1; level > 0 && !f.machine.failed();) {
    if (!laneLoops.empty()) {
      unsigned loop = laneLoops[0];
      laneTrips[0] = std::min(stride[loop], trips[loop] - point[loop]);
      laneCount = laneTrips[0] * rowStrides[0];
    }
    sweep(f, sweepLoop ? std::min(sweepLength, trips[*sweepLoop] - point[*sweepLoop]) : 1);
    for (level = order.size(); level > 0; --level) {
      unsigned loop = order[level - 1];
      point[loop] += stride[loop];
      if (point[loop] < trips[loop])
        break;
      point[loop] = 0;
    }
  }
  return true;
}

void RowNest::sweep(Frame &f, int64_t length) {
  if (!f.machine.spend(length * laneCount * std::max<int64_t>(opCount, 1)))
    return;
  for (Access &access : accesses) {
    int64_t position = access.start;
    for (size_t loop = 0; loop < point.size(); ++loop)
      position += point[loop] * access.loopStrides[loop];
    access.at = access.view->base + position * access.view->elementBytes;
  }
  const Access &last = accesses.back();
  bool isInPlace = lastStepIsOutput && last.isContiguous && !rows[*last.yielded].isUniform &&
                   !rows[*last.yielded].isSteady;
  for (sweepIndex = 0; sweepIndex < length; ++sweepIndex) {
    bool isFirst = sweepIndex == 0;
    for (size_t n = 0; n < accesses.size(); ++n)
      if (accesses[n].isRead && (isFirst || !(rows[n].isSteady || accesses[n].isHeld)))
        load(accesses[n], rows[n]);
    for (const Step &step : steps) {
      if (!isFirst && rows[step.result].isSteady)
        continue;
      runStep(f, step,
              isInPlace && &step == &steps.back() ? last.view->buffer->lanes().data + last.at
                                                  : nullptr);
      if (f.machine.failure) [[unlikely]] {
        if (!f.machine.failure->op)
          f.machine.failure->op = step.op;
        return;
      }
    }
    for (size_t n = 0; n < accesses.size(); ++n) {
      if (accesses[n].yielded)
        store(accesses[n], rows[n], sweepIndex + 1 == length, isInPlace);
      accesses[n].at += accesses[n].sweepBytes;
    }
    if (isFirst && length > 3 && runDirectly(length - 2, isInPlace))
      sweepIndex = length - 2;
  }
}

/// Runs the sweep's next `count` rows as bare calls of the steps' loops, if nothing in them can be
/// undefined, fail or need a copy. The sweep's first row has run.
bool RowNest::runDirectly(int64_t count, bool isInPlace) {
  const Access &output = accesses.back();
  if (!(isInPlace || (lastStepIsOutput && output.isHeld && output.isRead)) ||
      llvm::any_of(rows, [](const Row &row) { return row.lanes.marks; }))
    return false;
  for (auto [access, row] : llvm::zip(accesses, rows)) {
    bool isInMemory = row.isUniform ? !row.isSpread : access.isContiguous;
    if ((access.isRead || access.yielded) && !row.isSteady && !access.isHeld &&
        (!isInMemory || access.view->buffer->lanes().marks))
      return false;
  }
  struct Cursor {
    uint8_t *at = nullptr;
    int64_t step = 0;
  };
  auto cursorOf = [&](size_t n) {
    if (n >= accesses.size() || rows[n].isSteady || accesses[n].isHeld)
      return Cursor{rows[n].lanes.data};
    return Cursor{accesses[n].view->buffer->lanes().data + accesses[n].at, accesses[n].sweepBytes};
  };
  struct Call {
    const Arithmetic *op;
    int64_t lanes;
    std::array<Cursor, 4> cursors; ///< The result's, then the operands'.
  };
  SmallVector<Call, 4> calls;
  for (const Step &step : steps) {
    const BodyRow &result = rows[step.result];
    bool isLast = &step == &steps.back();
    if (result.isSteady && !isLast)
      continue;
    if (step.kind != Step::Kind::Arithmetic || !step.arithmetic.isPlain() ||
        step.arithmetic.hazard != Arithmetic::Hazard::None || (result.isUniform && result.isSpread))
      return false;
    Call &call = calls.emplace_back(Call{step.repeats ? &*step.repeating : &step.arithmetic,
                                         result.isUniform ? 1 : laneCount,
                                         {cursorOf(isLast ? accesses.size() - 1 : step.result)}});
    for (auto [n, operand] : llvm::enumerate(step.operands))
      call.cursors[n + 1] = cursorOf(operand);
  }
  for (int64_t i = 0; i < count; ++i) {
    for (const auto &[op, lanes, cursors] : calls) {
      auto at = [&](size_t n) { return cursors[n].at + i * cursors[n].step; };
      (lanes < 4 ? op->loops.narrow : op->loops.wide)(*op, at(0), at(1), at(2), at(3), lanes);
    }
  }
  for (Access &access : accesses)
    access.at += count * access.sweepBytes;
  return true;
}

inline void RowNest::load(Access &access, BodyRow &row) {
  Lanes first = access.view->buffer->lanes() + access.at;
  if (row.isUniform ? !row.isSpread : access.isContiguous) {
    row.lanes = first;
  } else if (access.at != access.loadedAt || laneCount > access.loadedLanes || access.yielded) {
    row.gather({first, access.laneStrides}, laneTrips, rowStrides);
    access.loadedAt = access.at;
    access.loadedLanes = laneCount;
  }
  if (row.lanes.marks &&
      !firstMark(row.lanes.marks, (row.isUniform ? 1 : laneCount) * row.elementBytes))
    row.lanes.marks = nullptr;
}

inline void RowNest::store(const Access &access, BodyRow &own, bool isLast, bool isInPlace) {
  Buffer &buffer = *access.view->buffer;
  const Row &row = rows[*access.yielded];
  if (access.isHeld && !isLast)
    own.copy(row.lanes, laneCount);
  else if (!access.isContiguous)
    buffer.write(access.at, access.laneStrides, {row.lanes, rowStrides}, laneTrips,
                 row.elementBytes);
  else if (!isInPlace || row.lanes.marks || buffer.lanes().marks)
    buffer.write(access.at, row.lanes, laneCount * row.elementBytes);
}

inline void RowNest::runStep(Frame &f, const Step &step, uint8_t *destination) {
  BodyRow &result = rows[step.result];
  int64_t count = result.isUniform ? 1 : laneCount;
  if (step.kind == Step::Kind::Arithmetic) {
    std::array<Lanes, 3> from;
    for (size_t n = 0; n < step.operands.size(); ++n)
      from[n] = rows[step.operands[n]].lanes;
    result.lanes = {destination ? destination : result.own.data, result.own.marks};
    if (!(step.repeats ? *step.repeating : step.arithmetic)
             .apply(f.machine, result.lanes, from, count))
      result.lanes.marks = nullptr;
  } else {
    runByLane(f, step, result, count);
  }
  if (result.isUniform && result.isSpread)
    result.repeat(result.lanes, laneCount);
}

void RowNest::runByLane(Frame &f, const Step &step, Row &result, int64_t count) {
  result.lanes = {result.own.data};
  if (step.kind == Step::Kind::Index) {
    size_t level = llvm::find(laneLoops, step.loop) - laneLoops.begin();
    int64_t run = level < laneLoops.size() ? rowStrides[level] : count;
    int64_t period = level < laneLoops.size() ? laneTrips[level] : 1;
    int64_t first = point[step.loop] + (step.loop == sweepLoop ? sweepIndex : 0);
    auto *integers = reinterpret_cast<int64_t *>(result.lanes.data);
    for (int64_t lane = 0, n = 0; lane < count; lane += run, n = n + 1 == period ? 0 : n + 1)
      std::fill_n(integers + lane, run, first + n);
    return;
  }
  for (int64_t lane = 0; lane < count; ++lane) {
    Mark mark = 0;
    auto operand = [&](size_t n) {
      int64_t index = rows[step.operands[n]].indexAt(lane, mark);
      if (mark && step.kind == Step::Kind::Extract)
        f.machine.failUndefined(mark, "an address");
      return index;
    };
    if (step.kind == Step::Kind::Apply) {
      int64_t value = step.formula.evaluate(f.machine, operand);
      result.setLane(lane, count, &value, mark);
      continue;
    }
    int64_t at = f.locate(f.view(step.tensor), false, operand);
    if (at < 0)
      return;
    Lanes element = f.view(step.tensor).buffer->lanes() + at;
    result.setLane(lane, count, element.data,
                   element.marks ? firstMark(element.marks, result.elementBytes) : 0);
  }
}

} // namespace lockstep::interp
