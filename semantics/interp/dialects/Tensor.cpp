// The tensor dialect.
#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tensor;

namespace lockstep::interp {

static void decodeEmptyOp(Decoder &d, EmptyOp op) { decodeEmpty(d, op, op.getDynamicSizes()); }

static void decodeCast(Decoder &d, Operation *op) {
  d.emit([result = d.reg(op->getResult(0)), from = d.source(op->getOpOperand(0)),
          type = cast<ShapedType>(op->getResult(0).getType())](Frame &f) {
    f.view(result) = f.take(from);
    if (type.hasRank())
      checkShape(f.machine, f.view(result).sizes, type.getShape());
  });
}

static void decodeInsert(Decoder &d, InsertOp op) {
  d.emit([result = d.reg(op), value = d.reg(op.getScalar()), dest = d.source(op.getDestMutable()),
          indices = d.regs(op.getIndices())](Frame &f) {
    View &tensor = f.view(result) = f.take(dest);
    if (f.makeWritable(tensor))
      f.store(value, tensor, [&](size_t i) { return f.integer(indices[i]); });
  });
}

static void decodeExtractSlice(Decoder &d, ExtractSliceOp op) {
  d.emit([result = d.reg(op), from = d.reg(op.getSource()),
          slice = Slice(d, op, op.getDroppedDims())](Frame &f) {
    View part = f.view(from);
    if (slice.narrow(f, part))
      f.view(result) = f.copyOf(part);
  });
}

template <typename Op>
static void emitInsertSlice(Decoder &d, Op op, Reg into) {
  d.emit([into, from = d.reg(op.getSource()), slice = Slice(d, op, op.getDroppedDims())](Frame &f) {
    if (!f.makeWritable(f.view(into)))
      return;
    View part = f.view(into);
    // Either choice of which unit dimensions were dropped gives the same elements.
    if (slice.narrow(f, part))
      copyView(f, part, f.view(from));
  });
}

static void decodeInsertSlice(Decoder &d, InsertSliceOp op) {
  d.emitMoves(d.reg(op), d.source(op.getDestMutable()));
  emitInsertSlice(d, op, d.reg(op));
}

static void decodeParallelInsertSlice(Decoder &d, ParallelInsertSliceOp op) {
  emitInsertSlice(d, op, d.reg(op.getDest()));
}

static void decodeCollapse(Decoder &d, CollapseShapeOp op) {
  d.emit([result = d.reg(op), from = d.source(op.getSrcMutable()),
          groups = op.getReassociationIndices()](Frame &f) {
    View &tensor = f.view(result) = f.take(from);
    Extents sizes;
    for (const ReassociationIndices &group : groups)
      sizes.push_back(elementCount(ArrayRef(tensor.sizes).slice(group.front(), group.size())));
    tensor.reshape(sizes);
  });
}

static void decodeExpand(Decoder &d, ExpandShapeOp op) {
  d.emit([result = d.reg(op), from = d.source(op.getSrcMutable()),
          shape = d.indices(op.getMixedOutputShape()),
          groups = op.getReassociationIndices()](Frame &f) {
    View &tensor = f.view(result) = f.take(from);
    Extents sizes = f.integers(shape, "a size");
    for (auto [group, size] : llvm::zip(groups, tensor.sizes))
      checkShape(f.machine, elementCount(ArrayRef(sizes).slice(group.front(), group.size())), size);
    tensor.reshape(sizes);
  });
}

static void decodeConcat(Decoder &d, ConcatOp op) {
  d.emit([result = d.reg(op), inputs = d.regs(op.getInputs()), axis = op.getDim()](Frame &f) {
    Extents sizes = f.view(inputs[0]).sizes;
    for (Reg input : llvm::drop_begin(inputs))
      sizes[axis] += f.view(input).sizes[axis];
    View part = f.view(result) = f.machine.allocate(sizes, f.view(inputs[0]).elementBytes, 0);
    for (Reg input : inputs) {
      part.sizes[axis] = f.view(input).sizes[axis];
      copyView(f, part, f.view(input));
      part.offset += part.sizes[axis] * part.strides[axis];
    }
  });
}

static void decodeFromElements(Decoder &d, FromElementsOp op) {
  decodeEmpty(d, op, {});
  d.emit([result = d.reg(op), elements = d.regs(op.getElements())](Frame &f) {
    for (auto [position, element] : llvm::enumerate(elements))
      f.view(result).buffer->write(int64_t(position * element.bytes), f.lanes(element),
                                   element.bytes);
  });
}

static void decodeSplat(Decoder &d, SplatOp op) {
  decodeEmpty(d, op, op.getDynamicSizes());
  d.emit([result = d.reg(op), value = d.reg(op.getInput())](Frame &f) {
    f.view(result).fill(f.lanes(value));
  });
}

namespace {
/// The slices of a tensor that a gather or a scatter names by their coordinates.
class Selection {
public:
  Selection(Decoder &d, Value coordinates, ArrayRef<int64_t> dimensions)
      : coordinates(d.reg(coordinates)), coordinate(d.scratch(getElementTypeOrSelf(coordinates))),
        dimensions(dimensions) {}

  /// The shape of all slices, one after another.
  Extents shape(Frame &f, const View &whole, bool keepsRank) const {
    Extents sizes(ArrayRef(f.view(coordinates).sizes).drop_back());
    for (auto [dimension, size] : llvm::enumerate(whole.sizes))
      if (bool isChosen = llvm::is_contained(dimensions, dimension); !isChosen || keepsRank)
        sizes.push_back(isChosen ? 1 : size);
    return sizes;
  }

  /// Visits each slice of `whole`, with its place in `packed`.
  void forEach(Frame &f, const View &whole, View packed,
               function_ref<void(const View &, const View &)> visit) const {
    View list = f.view(coordinates);
    int64_t count = elementCount(ArrayRef(list.sizes).drop_back());
    list.reshape({count, int64_t(dimensions.size())});
    View slice = whole;
    for (int64_t dimension : dimensions)
      slice.sizes[dimension] = 1;
    packed.reshape(slice.sizes);
    for (int64_t n = 0; n < count && f.machine.spend(1); ++n) {
      slice.offset = 0;
      for (auto [i, dimension] : llvm::enumerate(dimensions)) {
        f.load(coordinate, list, [&, i = i](size_t level) { return level ? int64_t(i) : n; });
        if (!f.machine.checkRange(f.integer(coordinate), 1, 1, whole.sizes[dimension], dimension))
          return;
        slice.offset += f.peek(coordinate) * whole.strides[dimension];
      }
      visit(slice, packed);
      packed.offset += elementCount(slice.sizes);
    }
  }

private:
  Reg coordinates, coordinate;
  ArrayRef<int64_t> dimensions;
};
} // namespace

static void decodeGather(Decoder &d, GatherOp op) {
  bool keepsRank =
      op.getType().getRank() == op.getIndicesType().getRank() - 1 + op.getSourceType().getRank();
  d.emit([result = d.reg(op), from = d.reg(op.getSource()), keepsRank,
          selection = Selection(d, op.getIndices(), op.getGatherDims())](Frame &f) {
    const View &whole = f.view(from);
    f.view(result) =
        f.machine.allocate(selection.shape(f, whole, keepsRank), whole.elementBytes, 0);
    selection.forEach(f, whole, f.view(result),
                      [&](const View &slice, const View &packed) { copyView(f, packed, slice); });
  });
}

static void decodeScatter(Decoder &d, ScatterOp op) {
  bool keepsRank =
      op.getSourceType().getRank() == op.getIndicesType().getRank() - 1 + op.getType().getRank();
  d.emit([to = emitDestination(d, op, op.getDestMutable()), from = d.reg(op.getSource()), keepsRank,
          selection = Selection(d, op.getIndices(), op.getScatterDims())](Frame &f) {
    checkShape(f.machine, f.view(from).sizes, selection.shape(f, f.view(to), keepsRank));
    DenseSet<int64_t> written;
    selection.forEach(f, f.view(to), f.view(from), [&](const View &slice, const View &packed) {
      if (!written.insert(slice.offset).second && elementCount(slice.sizes))
        f.machine.fail(ProblemKind::Undefined, "the indices are not unique");
      copyView(f, slice, packed);
    });
  });
}

namespace {
/// A region that gives an element from its indices.
class Generator {
public:
  Generator(Decoder &d, Region &region)
      : indices(d.regs(region.getArguments())),
        isUniform(llvm::all_of(region.getArguments(), [](Value v) { return v.use_empty(); })) {
    code = d.decodeDetached([&] { element = d.reg(d.decodeBody(region.front())->getOperand(0)); });
  }

  /// May leave out the points for which `isWanted` is false.
  void fill(Frame &f, const View &tensor, function_ref<bool(ArrayRef<int64_t>)> isWanted) const {
    if (f.machine.failed() || elementCount(tensor.sizes) == 0)
      return;
    if (isUniform) {
      if (f.runToEnd(code->target))
        tensor.fill(f.lanes(element));
      return;
    }
    Extents point(tensor.sizes.size(), 0);
    do {
      if (!isWanted(point))
        continue;
      for (auto [index, value] : llvm::zip(indices, point))
        f.setInteger(index, value);
      if (!f.runToEnd(code->target))
        return;
      f.store(element, tensor, [&](size_t i) { return point[i]; });
    } while (advance(point, tensor.sizes));
  }

private:
  Regs indices;
  bool isUniform;
  Reg element;
  Label *code = nullptr;
};
} // namespace

static void decodeGenerate(Decoder &d, GenerateOp op) {
  decodeEmpty(d, op, op.getDynamicExtents());
  d.emit([result = d.reg(op), generator = Generator(d, op.getBody())](Frame &f) {
    generator.fill(f, f.view(result), [](ArrayRef<int64_t>) { return true; });
  });
}

static void decodePad(Decoder &d, PadOp op) {
  d.emit([result = d.reg(op), from = d.reg(op.getSource()), lows = d.indices(op.getMixedLowPad()),
          highs = d.indices(op.getMixedHighPad()), shape = op.getType().getShape(),
          generator = Generator(d, op.getRegion())](Frame &f) {
    const View &source = f.view(from);
    Extents low = f.integers(lows, "a size");
    Extents sizes = f.integers(highs, "a size");
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (low[i] < 0 || sizes[i] < 0)
        return f.machine.fail(ProblemKind::Undefined, "the padding is negative");
      sizes[i] += low[i] + source.sizes[i];
    }
    checkShape(f.machine, sizes, shape);
    View inner = f.view(result) = f.machine.allocate(sizes, source.elementBytes, 0);
    generator.fill(f, inner, [&](ArrayRef<int64_t> point) {
      for (size_t i = 0; i < point.size(); ++i)
        if (point[i] < low[i] || point[i] >= low[i] + source.sizes[i])
          return true;
      return false;
    });
    for (auto [start, stride] : llvm::zip(low, inner.strides))
      inner.offset += start * stride;
    inner.sizes = source.sizes;
    copyView(f, inner, source);
  });
}

void addTensorOps(OpTable &table) {
  table.add("tensor.dim", decodeDim);
  table.add("tensor.rank", decodeRank);
  table.add("tensor.extract", decodeLoad);
  table.add("tensor.reshape", decodeReshape);
  table.add("tensor.cast", decodeCast);
  table.add("tensor.bitcast", decodeCast);
  table.addAll(decodeEmptyOp, decodeInsert, decodeExtractSlice, decodeInsertSlice,
               decodeParallelInsertSlice, decodeCollapse, decodeExpand, decodeConcat,
               decodeFromElements, decodeSplat, decodeGather, decodeScatter, decodeGenerate,
               decodePad);
}

} // namespace lockstep::interp
