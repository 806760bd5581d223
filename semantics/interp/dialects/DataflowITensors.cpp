// Itensors. One is a view whose buffer has room for all its tokens, end to end, and whose only
// size is the number written so far.
#include "semantics/interp/dialects/Kernel.h"
#include "semantics/interp/engine/Formula.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::interp {

namespace {
/// Where an itensor's tokens lie in the full tensor.
class Tiling {
public:
  explicit Tiling(ITensorType type)
      : tile(type.getTileShape()), trips(type.getTrips()), steps(type.getSteps()),
        offsets(Formula::of(type.getMap())), count(type.getTokenCount()),
        elementBytes(bytesOf(type.getScalarType())),
        tokenBytes(elementCount({elementCount(tile), elementBytes})) {}

  View allocate(Machine &machine) const { return machine.allocate({count}, tokenBytes, 0); }

  View stream(Frame &f, const View &full) const {
    View tokens = allocate(f.machine);
    forEachTile(f, tokens, full,
                [&](const View &token, const View &part) { copyView(f, token, part); });
    return tokens;
  }

  bool isComplete(Frame &f, const View &tokens) const {
    if (tokens.sizes[0] != count)
      f.machine.fail(ProblemKind::Deadlock, "this waits for " + Twine(count) +
                                                " tokens of an itensor that has " +
                                                Twine(tokens.sizes[0]));
    return !f.machine.failed();
  }

  void collect(Frame &f, const View &tokens, const View &full) const {
    if (!isComplete(f, tokens))
      return;
    forEachTile(f, tokens, full,
                [&](const View &token, const View &part) { copyView(f, part, token); });
  }

  Extents tile, trips, steps;
  std::vector<Formula> offsets;
  int64_t count, elementBytes, tokenBytes;

private:
  void forEachTile(Frame &f, const View &tokens, const View &full,
                   function_ref<void(const View &, const View &)> visit) const {
    if (full.sizes.size() != tile.size())
      return f.machine.fail(ProblemKind::Undefined, "the itensor has another rank than its tensor");
    View token{tokens.buffer, elementBytes};
    token.reshape(tile);
    View part = full;
    part.sizes = tile;
    Extents point(trips.size(), 0);
    do {
      part.offset = full.offset;
      for (size_t i = 0; i < tile.size(); ++i) {
        int64_t at =
            offsets[i].evaluate(f.machine, [&](unsigned n) { return point[n] * steps[n]; });
        f.machine.checkRange(at, tile[i], 1, full.sizes[i], i);
        part.offset += at * full.strides[i];
      }
      if (!f.machine.spend(1))
        return;
      visit(token, part);
      token.base += tokenBytes;
    } while (advance(point, trips));
  }
};
} // namespace

void emitBoundary(Decoder &d, Value to, OpOperand &from) {
  auto streamed = dyn_cast<ITensorType>(to.getType());
  auto collected = dyn_cast<ITensorType>(from.get().getType());
  Reg result = d.reg(to);
  Reg source = d.reg(from.get());
  if (streamed)
    return d.emit([result, source, tiling = Tiling(streamed)](Frame &f) {
      f.view(result) = tiling.stream(f, f.view(source));
    });
  if (!collected)
    return d.emitMoves(result, d.source(from));
  decodeEmpty(d, to, {});
  d.emit([result, source, tiling = Tiling(collected)](Frame &f) {
    tiling.collect(f, f.view(source), f.view(result));
  });
}

static void decodeNoTokens(Decoder &d, Operation *op) {
  d.emit([result = d.reg(op->getResult(0))](Frame &f) {
    f.view(result) = f.machine.allocate({0}, 1, 0);
  });
}

static void decodeSameTokens(Decoder &d, Operation *op) {
  for (Value result : op->getResults())
    d.emitMove(d.reg(result), d.reg(op->getOperand(0)));
}

static void decodeWrite(Decoder &d, ITensorWriteOp op) {
  d.emit([result = d.reg(op), dest = d.source(op.getDestMutable()), token = d.reg(op.getToken()),
          guard = d.reg(op.getGuard()), tiling = Tiling(op.getType())](Frame &f) {
    View &tokens = f.view(result) = f.take(dest);
    if (guard.bytes && !f.condition(guard))
      return;
    int64_t written = tokens.sizes[0];
    if (written == tiling.count)
      return f.machine.fail(ProblemKind::Deadlock,
                            "the itensor already has all its " + Twine(written) + " tokens");
    if (written == 0 || tokens.buffer->UseCount() > 1) {
      View own = tiling.allocate(f.machine);
      if (f.machine.failed())
        return;
      own.buffer->write(0, tokens.buffer->lanes(), written * tiling.tokenBytes);
      tokens = std::move(own);
    }
    tokens.buffer->write(written * tiling.tokenBytes,
                         token.isView ? f.view(token).buffer->lanes() : f.lanes(token),
                         tiling.tokenBytes);
    tokens.sizes[0] = written + 1;
  });
}

static void decodeRead(Decoder &d, ITensorReadOp op) {
  Reg cursor = d.constant(0);
  if (d.kernel)
    d.kernel->readers.emplace_back(op, cursor);
  // A kernel rewinds its readers when it ends. Elsewhere the last token does.
  d.emit([token = d.reg(op), source = d.reg(op.getSource()), cursor, rewinds = !d.kernel,
          guard = d.reg(op.getGuard()), mark = d.mark(),
          tiling = Tiling(op.getSource().getType())](Frame &f) {
    if (guard.bytes && !f.condition(guard)) {
      if (token.isView)
        f.view(token) = f.machine.allocate(tiling.tile, tiling.elementBytes, mark);
      else
        f.setUndefined(token, mark);
      return;
    }
    const View &tokens = f.view(source);
    int64_t number = f.peek(cursor);
    if (number >= tokens.sizes[0])
      return f.machine.fail(ProblemKind::Deadlock, "this waits for more than the itensor's " +
                                                       Twine(tokens.sizes[0]) + " tokens");
    f.setInteger(cursor, rewinds && number + 1 == tiling.count ? 0 : number + 1);
    Lanes lanes = tokens.buffer->lanes() + number * tiling.tokenBytes;
    if (!token.isView)
      return f.set(token, lanes);
    f.view(token) = f.machine.allocate(tiling.tile, tiling.elementBytes, 0);
    if (!f.machine.failed())
      f.view(token).buffer->write(0, lanes, tiling.tokenBytes);
  });
}

static void decodeConverter(Decoder &d, ITensorConverterOp op) {
  ITensorType from = op.getSource().getType();
  Extents inner(from.getFullShape());
  Extents low(inner.size(), 0);
  Extents outer = inner;
  Reg padding;
  if (op.getPadValue()) {
    padding = d.constant(op.getPadValueAttr(), from.getScalarType());
    low = Extents(op.getPadLow().value_or(low));
    if (low.size() != inner.size() || llvm::any_of(low, [](int64_t n) { return n < 0; }))
      return d.unsupported("it needs one offset for each dimension, none negative");
    for (auto [i, size] : llvm::enumerate(op.getType().getFullShape()))
      outer[i] = std::max(size, low[i] + inner[i]);
  }
  d.emit([result = d.reg(op), source = d.reg(op.getSource()), in = Tiling(from),
          out = Tiling(op.getType()), inner, low, outer, padding, mark = d.mark()](Frame &f) {
    View tensor = f.machine.allocate(inner, in.elementBytes, mark);
    in.collect(f, f.view(source), tensor);
    if (padding.bytes) {
      View padded = f.machine.allocate(outer, in.elementBytes, 0);
      padded.fill(f.lanes(padding));
      View middle = padded;
      middle.sizes = inner;
      for (auto [start, stride] : llvm::zip(low, middle.strides))
        middle.offset += start * stride;
      copyView(f, middle, tensor);
      tensor = padded;
    }
    f.view(result) = out.stream(f, tensor);
  });
}

/// Moves tokens between an itensor and its parts, which take turns. There is one round of turns for
/// each iteration of the whole's first `outerLoops` loops.
static void emitTurns(Decoder &d, Value whole, ValueRange parts, size_t outerLoops, bool splits) {
  auto type = cast<ITensorType>(whole.getType());
  std::vector<Tiling> tilings;
  for (Type part : parts.getTypes())
    tilings.emplace_back(cast<ITensorType>(part));
  d.emit([all = d.reg(whole), each = d.regs(parts), tiling = Tiling(type), tilings, splits,
          rounds = elementCount(type.getTrips().take_front(outerLoops))](Frame &f) {
    auto prepare = [&](Reg reg, const Tiling &of, bool isResult) {
      if (isResult)
        f.view(reg) = of.allocate(f.machine);
      return !f.machine.failed() && of.isComplete(f, f.view(reg));
    };
    if (!prepare(all, tiling, !splits))
      return;
    for (auto [reg, part] : llvm::zip(each, tilings))
      if (!prepare(reg, part, splits))
        return;
    int64_t at = 0;
    for (int64_t round = 0; round < rounds; ++round)
      for (auto [reg, part] : llvm::zip(each, tilings)) {
        int64_t bytes = part.count / rounds * part.tokenBytes;
        if (splits)
          f.view(reg).buffer->write(round * bytes, f.view(all).buffer->lanes() + at, bytes);
        else
          f.view(all).buffer->write(at, f.view(reg).buffer->lanes() + round * bytes, bytes);
        at += bytes;
      }
  });
}

static void decodeChunk(Decoder &d, ITensorChunkOp op) {
  emitTurns(d, op.getSource(), op.getParts(), op.getLoop(), /*splits=*/true);
}

static void decodeConcat(Decoder &d, ITensorConcatOp op) {
  emitTurns(d, op, op.getParts(), op.getLoop(), /*splits=*/false);
}

static void decodeJoin(Decoder &d, ITensorJoinOp op) {
  emitTurns(d, op, op.getParts(), op.getType().getTrips().size() - 1, /*splits=*/false);
}

void addITensorOps(OpTable &table) {
  for (StringRef name : {"dataflow.itensor_empty", "dataflow.itensor_instance"})
    table.add(name, decodeNoTokens);
  for (StringRef name : {"dataflow.itensor_cast", "dataflow.itensor_reassociate",
                         "dataflow.itensor_repack", "dataflow.itensor_fork"})
    table.add(name, decodeSameTokens);
  table.addAll(decodeWrite, decodeRead, decodeConverter, decodeChunk, decodeConcat, decodeJoin);
}

} // namespace lockstep::interp
