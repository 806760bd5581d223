#include "semantics/interp/dialects/LinalgRows.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace lockstep::interp {

/// A few rows of this many lanes fit the first-level cache.
static constexpr int64_t longRow = 1024;
/// From this length on, a row is not made longer at the price of gathering.
static constexpr int64_t decentRow = 96;

void RowNest::Row::reserve(int64_t count) {
  size_t bytes = count * elementBytes;
  storage.resize(std::max(storage.size(), 2 * bytes + cacheLine));
  own.data = alignToCacheLine(storage.data());
  own.marks = own.data + bytes;
}

// Decoding.

unsigned RowNest::rowOf(Decoder &d, Value value) {
  auto [entry, isNew] = rowNumbers.try_emplace(value, rows.size());
  if (isNew) {
    rows.push_back({{}, bytesOf(value.getType())});
    uniforms.emplace_back(entry->second, d.reg(value));
  }
  return entry->second;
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
  rows.push_back({{}, bytesOf(op->getResult(0).getType())});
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
    nest->rows.push_back({{}, reg.isView ? elementBytesOf(operand.get().getType()) : reg.bytes});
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

/// Whether no two elements of the view share a place.
static bool isInjective(const View &view) {
  SmallVector<std::pair<int64_t, int64_t>, 6> dimensions;
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    if (size > 1)
      dimensions.emplace_back(std::abs(stride), size);
  llvm::sort(dimensions);
  int64_t span = 1;
  for (auto [stride, size] : dimensions) {
    if (stride < span)
      return false;
    span += stride * (size - 1);
  }
  return true;
}

/// The first byte of the view, and the one past its last.
static std::pair<int64_t, int64_t> byteRange(const View &view) {
  std::pair range{view.firstByte(), view.firstByte() + view.elementBytes};
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    (stride < 0 ? range.first : range.second) += (size - 1) * stride * view.elementBytes;
  return range;
}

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
    if (!isInjective(*output.view))
      return false;
    for (const Access &other : accesses) {
      if (&other == &output || other.view->buffer != output.view->buffer)
        continue;
      auto [first, end] = byteRange(*output.view);
      auto [otherFirst, otherEnd] = byteRange(*other.view);
      bool isInPlace = freeLoops.size() == trips.size() && accesses.back().yielded &&
                       !accesses[accesses.size() - 2].yielded && other.start == output.start &&
                       other.loopStrides == output.loopStrides &&
                       other.view->base == output.view->base &&
                       other.view->elementBytes == output.view->elementBytes;
      if (first < otherEnd && otherFirst < end && !isInPlace)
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
    if (laneCount * 2 > longRow ||
        (laneCount >= decentRow && !llvm::all_of(accesses, continuesRow)))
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

/// The loops that step from row to row, outermost first. Free loops go innermost if that saves
/// gathering an operand again.
SmallVector<unsigned, 8> RowNest::chooseOrder(ArrayRef<int64_t> trips) const {
  auto gathersAlong = [&](unsigned loop) {
    return llvm::count_if(accesses, [&](const Access &access) {
      bool isUniform = llvm::all_of(access.laneStrides, [](int64_t s) { return s == 0; });
      return !access.isContiguous && !isUniform && access.loopStrides[loop] != 0;
    });
  };
  SmallVector<unsigned, 8> order;
  for (unsigned loop = 0; loop < trips.size(); ++loop)
    if (trips[loop] > 1 && !llvm::is_contained(freeLoops, loop))
      order.push_back(loop);
  int64_t toBeat = order.empty() ? INT64_MAX : gathersAlong(order.back());
  for (unsigned loop : llvm::reverse(freeLoops)) {
    const auto *lane = llvm::find(laneLoops, loop);
    if (trips[loop] == (lane == laneLoops.end() ? 1 : laneTrips[lane - laneLoops.begin()]))
      continue;
    bool goesInside = gathersAlong(loop) < toBeat;
    toBeat = std::min<int64_t>(toBeat, gathersAlong(loop));
    order.insert(goesInside ? order.end() : order.begin(), loop);
  }
  return order;
}

// Running.

bool RowNest::run(Frame &f, ArrayRef<const View *> views, ArrayRef<int64_t> trips) {
  if (!bind(views, trips))
    return false;
  chooseLanes(trips);
  SmallVector<unsigned, 8> order = chooseOrder(trips);
  for (Row &row : rows)
    row.reserve(laneCount);
  for (auto [number, reg] : uniforms) {
    Row &row = rows[number];
    row.lanes = {row.own.data, f.isMarked(reg) ? row.own.marks : nullptr};
    copyWindow({row.lanes, 1}, {f.lanes(reg), int64_t(0)}, laneCount, row.elementBytes);
  }

  // Only the outermost of a row's loops can have more trips than the row has room for.
  Extents stride(trips.size(), 1);
  if (!laneLoops.empty())
    stride[laneLoops[0]] = laneTrips[0];
  point.assign(trips.size(), 0);
  for (size_t level = 1;
       level > 0 && f.machine.spend(laneCount * std::max<size_t>(steps.size(), 1));) {
    if (!laneLoops.empty()) {
      unsigned loop = laneLoops[0];
      laneTrips[0] = std::min(stride[loop], trips[loop] - point[loop]);
      laneCount = laneTrips[0] * rowStrides[0];
    }
    runRow(f);
    for (level = order.size(); level > 0; --level) {
      unsigned loop = order[level - 1];
      if ((point[loop] += stride[loop]) < trips[loop])
        break;
      point[loop] = 0;
    }
  }
  return true;
}

void RowNest::load(Access &access, Row &row, int64_t at) {
  Lanes first = access.view->buffer->lanes() + at;
  if (access.isContiguous) {
    row.lanes = first;
  } else if (at != access.loadedAt || laneCount > access.loadedLanes || access.yielded) {
    row.lanes = {row.own.data, first.marks ? row.own.marks : nullptr};
    copyWindow({row.lanes, rowStrides}, {first, access.laneStrides}, laneTrips, row.elementBytes);
    access.loadedAt = at;
    access.loadedLanes = laneCount;
  }
  if (row.lanes.marks && access.isContiguous &&
      !firstMark(row.lanes.marks, laneCount * row.elementBytes))
    row.lanes.marks = nullptr;
}

void RowNest::runRow(Frame &f) {
  SmallVector<int64_t, 8> places;
  for (auto [access, row] : llvm::zip(accesses, rows)) {
    int64_t position = access.start;
    for (size_t loop = 0; loop < point.size(); ++loop)
      position += point[loop] * access.loopStrides[loop];
    places.push_back(access.view->base + position * row.elementBytes);
    if (access.isRead)
      load(access, row, places.back());
  }
  const Access &last = accesses.back();
  uint8_t *direct = lastStepIsOutput && last.isContiguous
                        ? last.view->buffer->lanes().data + places.back()
                        : nullptr;
  for (const Step &step : steps) {
    runStep(f, step, &step == &steps.back() ? direct : nullptr);
    if (f.machine.failure) {
      if (!f.machine.failure->op)
        f.machine.failure->op = step.op;
      return;
    }
  }
  for (auto [access, at] : llvm::zip(accesses, places)) {
    if (!access.yielded)
      continue;
    Buffer &buffer = *access.view->buffer;
    const Row &row = rows[*access.yielded];
    if (!access.isContiguous)
      buffer.write(at, access.laneStrides, {row.lanes, rowStrides}, laneTrips, row.elementBytes);
    else if (!direct || row.lanes.marks || buffer.lanes().marks)
      buffer.write(at, row.lanes, laneCount * row.elementBytes);
  }
}

void RowNest::runStep(Frame &f, const Step &step, uint8_t *destination) {
  Row &result = rows[step.result];
  if (step.kind != Step::Kind::Arithmetic)
    return runByLane(f, step, result);
  std::array<Lanes, 3> from;
  for (size_t n = 0; n < step.operands.size(); ++n)
    from[n] = rows[step.operands[n]].lanes;
  result.lanes = result.own;
  if (destination)
    result.lanes.data = destination;
  if (!step.arithmetic.apply(f.machine, result.lanes, from, laneCount))
    result.lanes.marks = nullptr;
}

void RowNest::runByLane(Frame &f, const Step &step, Row &result) {
  result.lanes = {result.own.data};
  auto *integers = reinterpret_cast<int64_t *>(result.lanes.data);
  if (step.kind == Step::Kind::Index) {
    size_t level = llvm::find(laneLoops, step.loop) - laneLoops.begin();
    int64_t run = level < laneLoops.size() ? rowStrides[level] : laneCount;
    int64_t period = level < laneLoops.size() ? laneTrips[level] : 1;
    for (int64_t lane = 0, n = 0; lane < laneCount; lane += run, n = n + 1 == period ? 0 : n + 1)
      std::fill_n(integers + lane, run, point[step.loop] + n);
    return;
  }
  int64_t bytes = result.elementBytes;
  for (int64_t lane = 0; lane < laneCount; ++lane) {
    Mark mark = 0;
    auto operand = [&](size_t n) {
      Lanes value = rows[step.operands[n]].lanes + lane * 8;
      if (value.marks && !mark)
        mark = firstMark(value.marks, 8);
      if (mark && step.kind == Step::Kind::Extract)
        f.machine.failUndefined(mark, "an address");
      return *reinterpret_cast<int64_t *>(value.data);
    };
    if (step.kind == Step::Kind::Apply) {
      integers[lane] = step.formula.evaluate(f.machine, operand);
    } else {
      int64_t at = f.locate(f.view(step.tensor), false, operand);
      if (at < 0)
        return;
      Lanes element = f.view(step.tensor).buffer->lanes() + at;
      copyBytes(result.lanes.data + lane * bytes, element.data, bytes);
      mark = element.marks ? firstMark(element.marks, bytes) : 0;
    }
    if (mark && !result.lanes.marks)
      std::memset(result.lanes.marks = result.own.marks, 0, laneCount * bytes);
    if (mark)
      std::memset(result.lanes.marks + lane * bytes, mark, bytes);
  }
}

} // namespace lockstep::interp
