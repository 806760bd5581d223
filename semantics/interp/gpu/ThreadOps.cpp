#include "semantics/interp/gpu/ThreadOps.h"

using namespace mlir;

namespace lockstep::interp {

static constexpr uint32_t allLanes = ~0U;

static Launch *launchOf(Frame &f) {
  if (!f.machine.launch)
    f.machine.fail(ProblemKind::Unsupported, "this op has a meaning only in a GPU kernel");
  return f.machine.launch;
}

void emitCoordinate(Decoder &d, Value result, Coordinate kind, unsigned axis) {
  d.emit([result = d.reg(result), kind, axis](Frame &f) {
    const Launch *launch = launchOf(f);
    if (!launch)
      return;
    const Grid &grid = launch->grid;
    switch (kind) {
    case Coordinate::Thread:
      return f.setInteger(result, grid.threads.coordinate(launch->thread, axis));
    case Coordinate::Block:
      return f.setInteger(result, grid.blocks.coordinate(launch->block, axis));
    case Coordinate::Threads:
      return f.setInteger(result, grid.threads.sizes[axis]);
    case Coordinate::Blocks:
      return f.setInteger(result, grid.blocks.sizes[axis]);
    case Coordinate::Lane:
      return f.setInteger(result, launch->thread % warpSize);
    case Coordinate::WarpSize:
      return f.setInteger(result, warpSize);
    }
  });
}

static void emitMeeting(Decoder &d, std::function<void(const Warp &)> act,
                        std::function<uint32_t(Frame &)> mask = nullptr) {
  d.emitControl([meeting = Meeting{d.current, std::move(act)},
                 mask = std::move(mask)](Frame &f, Instruction &self) -> Instruction * {
    if (Launch *launch = launchOf(f)) {
      launch->arrive(meeting, mask ? mask(f) : allLanes);
      f.waitingAt = self.next;
    }
    return nullptr;
  });
}

void decodeBarrier(Decoder &d, Operation *) { emitMeeting(d, nullptr); }

void emitShuffle(Decoder &d, const Shuffle &shuffle) {
  auto act = [shuffle, mark = d.mark()](const Warp &warp) {
    for (auto [lane, f] : llvm::enumerate(warp)) {
      if (!f)
        continue;
      int source = shuffle.source(*f, static_cast<int>(lane));
      if (Frame *from = source < 0 ? f : warp[source])
        f->set(shuffle.result, from->lanes(shuffle.value));
      else
        f->setUndefined(shuffle.result, mark);
      if (shuffle.isValid.bytes)
        f->setInteger(shuffle.isValid, source >= 0);
    }
  };
  emitMeeting(d, act, shuffle.mask);
}

static void emitWholeWarpMeeting(Decoder &d, std::function<void(const Warp &)> act) {
  emitMeeting(d, [&machine = d.machine, act = std::move(act)](const Warp &warp) {
    if (llvm::is_contained(warp, nullptr))
      return machine.fail(ProblemKind::Undefined,
                          "a tensor-core op needs all 32 lanes; the block ends within this warp");
    act(warp);
  });
}

void emitLoadMatrix(Decoder &d, Reg result, int tiles, bool transposes,
                    std::function<std::pair<Buffer *, int64_t>(Frame &)> rowOf) {
  constexpr int rowBytes = 16;
  Reg row = d.scratch(VectorType::get(rowBytes, IntegerType::get(d.current->getContext(), 8)));
  d.emit([row, tiles, rowOf = std::move(rowOf)](Frame &f) {
    const Launch *launch = launchOf(f);
    if (!launch || launch->thread % warpSize >= 8 * tiles)
      return;
    auto [buffer, at] = rowOf(f);
    if (f.machine.failed() || !f.machine.checkAccess(buffer, at, rowBytes, false))
      return;
    if (at % rowBytes != 0)
      return f.machine.fail(ProblemKind::Undefined, "misaligned: a row starts at byte " +
                                                        Twine(at) + ", which is no multiple of 16");
    f.set(row, buffer->lanes() + at);
  });
  emitWholeWarpMeeting(d, [=](const Warp &warp) {
    for (auto [lane, f] : llvm::enumerate(warp)) {
      Lanes to = f->markedLanes(result);
      for (int element = 0; element < 2 * tiles; ++element, to = to + 2) {
        size_t group = lane / 4;
        size_t within = 2 * (lane % 4) + element % 2;
        Lanes from = warp[element / 2 * 8 + (transposes ? within : group)]->lanes(row) +
                     static_cast<int64_t>(2 * (transposes ? group : within));
        std::memcpy(to.data, from.data, 2);
        std::memset(to.marks, firstMark(from.marks, 2), 2);
      }
      f->settle(result);
    }
  });
}

static double numberAt(const uint8_t *data, MatrixProduct::Element element) {
  if (element == MatrixProduct::S8 || element == MatrixProduct::U8)
    return element == MatrixProduct::S8 ? int(static_cast<int8_t>(*data)) : int(*data);
  uint32_t bits = data[0] | data[1] << 8;
  if (element == MatrixProduct::Bf16)
    return std::bit_cast<float>(bits << 16);
  // Moved into a float's fields, a finite half is too small by the difference of the biases.
  uint32_t size = (bits & 0x7fff) << 13;
  float value = (bits & 0x7c00) == 0x7c00 ? std::bit_cast<float>(size | 0x7f800000)
                                          : std::bit_cast<float>(size) * 0x1p112F;
  return bits & 0x8000 ? -value : value;
}

namespace {

/// A row of A or a column of B.
struct Terms {
  std::array<double, 32> values{};
  Mark mark = 0;
};

} // namespace

/// Four lanes share a line. A lane's register has four bytes of it, and its next register those of
/// the next eight lines, or once those run out, the bytes 16 further on.
static void gatherLines(const Warp &warp, Reg fragment, MatrixProduct::Element element,
                        MutableArrayRef<Terms> lines) {
  size_t bytes = element >= MatrixProduct::S8 ? 1 : 2;
  size_t groups = lines.size() / 8;
  for (auto [lane, f] : llvm::enumerate(warp)) {
    Lanes from = f->lanes(fragment);
    for (size_t reg = 0; reg < 2 * groups; ++reg, from = from + 4) {
      Terms &line = lines[lane / 4 + 8 * (reg % groups)];
      for (size_t byte = 0; byte < 4; byte += bytes)
        line.values[(16 * (reg / groups) + 4 * (lane % 4) + byte) / bytes] =
            numberAt(from.data + byte, element);
      line.mark = line.mark ? line.mark : firstMark(from.marks, 4);
    }
  }
}

static uint32_t sumOfProducts(const MatrixProduct &product, const Terms &row, const Terms &column,
                              uint32_t start) {
  bool isInteger = product.left >= MatrixProduct::S8;
  double sum = isInteger ? double(std::bit_cast<int32_t>(start)) : std::bit_cast<float>(start);
  for (int k = 0; k < (isInteger ? 32 : 16); ++k)
    sum += row.values[k] * column.values[k];
  if (!isInteger)
    return std::bit_cast<uint32_t>(static_cast<float>(sum));
  return static_cast<int64_t>(product.saturates ? std::clamp<double>(sum, INT32_MIN, INT32_MAX)
                                                : sum);
}

void emitMatrixProduct(Decoder &d, const MatrixProduct &product) {
  emitWholeWarpMeeting(d, [product, &machine = d.machine](const Warp &warp) {
    std::array<Terms, 16> rows;
    std::array<Terms, 8> columns;
    gatherLines(warp, product.a, product.left, rows);
    gatherLines(warp, product.b, product.right, columns);
    for (auto [lane, f] : llvm::enumerate(warp)) {
      Lanes from = f->lanes(product.c);
      Lanes to = f->markedLanes(product.result);
      for (size_t place = 0; place < 4; ++place, from = from + 4, to = to + 4) {
        const Terms &row = rows[lane / 4 + 8 * (place / 2)];
        const Terms &column = columns[2 * (lane % 4) + place % 2];
        uint32_t sum = 0;
        std::memcpy(&sum, from.data, 4);
        sum = sumOfProducts(product, row, column, sum);
        std::memcpy(to.data, &sum, 4);
        std::memset(to.marks, std::max({row.mark, column.mark, firstMark(from.marks, 4)}), 4);
      }
      f->settle(product.result);
    }
    int64_t count = 16 * 8 * (product.left >= MatrixProduct::S8 ? 32 : 16);
    machine.launch->countMultiplies(count);
    machine.spend(count);
  });
}

} // namespace lockstep::interp
