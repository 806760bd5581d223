// The linalg dialect. A structured op means the loop nest that its maps and its region describe.
#include "semantics/interp/dialects/LinalgRows.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::linalg;

namespace lockstep::interp {

namespace {

class StructuredOp {
public:
  StructuredOp(Decoder &d, LinalgOp op)
      : operands(d.regs(op->getOperands())), arguments(d.regs(op.getBlock()->getArguments())),
        inputCount(op.getNumDpsInputs()), trips(op.getNumLoops()) {
    for (OpResult result : op->getResults()) {
      OpOperand *init = op.getDpsInitOperand(result.getResultNumber());
      tensors.push_back(operands[init->getOperandNumber()] = d.reg(result));
      d.emitMoves(tensors.back(), d.source(*init));
      isReplaced.push_back(!op.payloadUsesValueFromOperand(init) &&
                           op.getMatchingIndexingMap(init).isPermutation());
    }
    for (AffineMap map : op.getIndexingMapsArray()) {
      for (auto [dimension, index] : llvm::enumerate(map.getResults()))
        if (auto loop = dyn_cast<AffineDimExpr>(index))
          extents.push_back({loop.getPosition(), operands[maps.size()], dimension});
      maps.push_back(Formula::of(map));
    }
    for (size_t loop = 0; loop < trips.size(); ++loop)
      counters.push_back(d.constant(0));
    for (IndexOp index : op.getBlock()->getOps<IndexOp>())
      d.bind(index, counters[index.getDim()]);
    body = d.decodeDetached([&] { yielded = d.regs(d.decodeBody(*op.getBlock())->getOperands()); });
    if (!d.machine.failed())
      rows = RowNest::decode(d, op);
  }

  void operator()(Frame &f) {
    for (const Extent &extent : extents)
      trips[extent.loop] = f.view(extent.operand).sizes[extent.dimension];
    for (const Extent &extent : extents)
      if (int64_t size = f.view(extent.operand).sizes[extent.dimension]; size != trips[extent.loop])
        return f.machine.fail(ProblemKind::Undefined,
                              "the operands give loop " + Twine(extent.loop) + " both " +
                                  Twine(size) + " and " + Twine(trips[extent.loop]) + " trips");
    if (elementCount(trips) == 0)
      return;
    for (auto [tensor, isWhollyNew] : llvm::zip(tensors, isReplaced)) {
      View &view = f.view(tensor);
      if (isWhollyNew && (view.buffer->UseCount() > 1 || view.buffer->lanes().marks))
        view = f.machine.allocate(view.sizes, view.elementBytes, 0);
      if (!f.makeWritable(view))
        return;
    }
    SmallVector<const View *> views;
    for (auto [number, operand] : llvm::enumerate(operands)) {
      views.push_back(operand.isView ? &f.view(operand) : &scalar);
      if (operand.isView && !f.machine.checkBounds(*views.back(), number >= inputCount))
        return;
    }
    if (!rows || !rows->run(f, views, trips))
      runPointByPoint(f);
  }

private:
  /// The definition, which rows must agree with.
  void runPointByPoint(Frame &f) const {
    Extents point(trips.size(), 0);
    auto indicesOf = [&](size_t operand) {
      return [&, operand](size_t i) { return maps[operand][i].evaluateAt(f.machine, point); };
    };
    do {
      for (auto [counter, value] : llvm::zip(counters, point))
        f.setInteger(counter, value);
      for (size_t n = 0; n < arguments.size(); ++n) {
        if (operands[n].isView)
          f.load(arguments[n], f.view(operands[n]), indicesOf(n));
        else
          f.set(arguments[n], f.lanes(operands[n]));
      }
      if (f.machine.failed() || !f.runToEnd(body->target))
        return;
      for (size_t n = 0; n < yielded.size(); ++n)
        f.store(yielded[n], f.view(operands[inputCount + n]), indicesOf(inputCount + n));
    } while (advance(point, trips));
  }

  /// An operand's dimension that a loop runs over.
  struct Extent {
    unsigned loop;
    Reg operand;
    size_t dimension;
  };

  Regs operands, arguments, yielded, tensors, counters;
  SmallVector<bool> isReplaced; ///< For each tensor: none of its old elements is read or kept.
  size_t inputCount;
  Extents trips;
  SmallVector<Extent> extents;
  std::vector<std::vector<Formula>> maps;
  Label *body = nullptr;
  std::unique_ptr<RowNest> rows;
  View scalar;
};

/// How a packed tensor's elements lie in the plain one.
class Packing {
public:
  template <typename Op>
  explicit Packing(Op op) : tiled(op.getInnerDimsPos()), order(op.getOuterDimsPerm()) {}

  /// A tensor of whole tiles, `whole`, seen with the packed shape. Null on failure.
  std::optional<View> allocate(Machine &machine, const View &packed, const View &plain, Mark mark,
                               View &whole) const {
    size_t rank = plain.sizes.size();
    Extents tile(rank, 1);
    for (auto [n, dimension] : llvm::enumerate(tiled))
      tile[dimension] = packed.sizes[rank + n];
    Extents sizes(rank);
    for (size_t n = 0; n < rank; ++n) {
      sizes[outer(n)] = packed.sizes[n] * tile[outer(n)];
      machine.checkRange(0, plain.sizes[outer(n)], 1, sizes[outer(n)], outer(n));
    }
    View view = whole = machine.allocate(sizes, plain.elementBytes, mark);
    view.sizes = packed.sizes;
    for (size_t n = 0; n < rank; ++n)
      view.strides[n] = whole.strides[outer(n)] * tile[outer(n)];
    for (int64_t dimension : tiled)
      view.strides.push_back(whole.strides[dimension]);
    return machine.failed() ? std::nullopt : std::optional(view);
  }

private:
  size_t outer(size_t n) const { return order.empty() ? n : order[n]; }

  ArrayRef<int64_t> tiled, order;
};

} // namespace

static void decodePack(Decoder &d, PackOp op) {
  d.emit([to = emitDestination(d, op, op.getDestMutable()), from = d.reg(op.getSource()),
          padding = d.reg(op.getPaddingValue()), packing = Packing(op), mark = d.mark()](Frame &f) {
    View whole;
    std::optional<View> tiles = packing.allocate(f.machine, f.view(to), f.view(from), mark, whole);
    if (!tiles)
      return;
    if (padding.bytes)
      whole.fill(f.lanes(padding));
    whole.sizes = f.view(from).sizes;
    copyView(f, whole, f.view(from));
    copyView(f, f.view(to), *tiles);
  });
}

static void decodeUnpack(Decoder &d, UnPackOp op) {
  d.emit([to = emitDestination(d, op, op.getDestMutable()), from = d.reg(op.getSource()),
          packing = Packing(op)](Frame &f) {
    View whole;
    std::optional<View> tiles = packing.allocate(f.machine, f.view(from), f.view(to), 0, whole);
    if (!tiles)
      return;
    copyView(f, *tiles, f.view(from));
    whole.sizes = f.view(to).sizes;
    copyView(f, f.view(to), whole);
  });
}

template <typename... Ops>
static void addStructuredOps(OpTable &table) {
  for (StringRef name : {StringRef(Ops::getOperationName())...})
    table.add(name, [](Decoder &d, Operation *op) { d.emit(StructuredOp(d, cast<LinalgOp>(op))); });
}

void addLinalgOps(OpTable &table) {
  addStructuredOps<
#define GET_OP_LIST
#include "mlir/Dialect/Linalg/IR/LinalgStructuredOps.cpp.inc"
      >(table);
  // Its structured op has bound it to a counter.
  table.add("linalg.index", decodeNothing);
  table.addAll(decodePack, decodeUnpack);
}

} // namespace lockstep::interp
