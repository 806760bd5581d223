// The memref dialect.
#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::memref;

namespace lockstep::interp {

View allocateMemRef(Machine &machine, MemRefType type, ArrayRef<int64_t> sizes, Mark mark) {
  View view = machine.allocate(sizes, elementBytesOf(type), mark);
  view.buffer->isMemory = true;
  if (type.getLayout().isIdentity() || !type.isStrided() || machine.failed() ||
      elementCount(sizes) == 0)
    return view;
  auto [strides, offset] = type.getStridesAndOffset();
  // Dynamic strides go outside all static ones, so that no two elements share a place.
  int64_t low = 0;
  int64_t span = 1;
  for (bool dynamic : {false, true}) {
    for (size_t i = sizes.size(); i-- > 0;) {
      if (ShapedType::isDynamic(strides[i]) != dynamic)
        continue;
      view.strides[i] = dynamic ? span : strides[i];
      int64_t reach = std::min(elementCount({sizes[i] - 1, std::abs(view.strides[i])}), 1L << 40);
      span += reach;
      low -= view.strides[i] < 0 ? reach : 0;
    }
  }
  view.offset = ShapedType::isDynamic(offset) ? 0 : offset;
  view.base = -(view.offset + low) * view.elementBytes;
  int64_t lead = std::max<int64_t>(-view.base, 0);
  view.base += lead;
  view.buffer = machine.allocate(lead + span * view.elementBytes, mark);
  view.buffer->isMemory = true;
  if (machine.failed())
    view.sizes.assign(sizes.size(), 0);
  return view;
}

template <typename Op>
static void decodeAlloc(Decoder &d, Op op) {
  if (std::is_same_v<Op, AllocaOp>)
    d.function.allocas.push_back(d.reg(op));
  d.emit([result = d.reg(op), type = op.getType(), mark = d.mark(),
          sizes = sizesOf(d, op.getType(), op.getDynamicSizes())](Frame &f) {
    f.view(result) = allocateMemRef(f.machine, type, f.integers(sizes, "a size"), mark);
    f.view(result).buffer->isFreeable = std::is_same_v<Op, AllocOp>;
  });
}

static void decodeDealloc(Decoder &d, DeallocOp op) {
  d.emit([from = d.reg(op.getMemref())](Frame &f) { f.machine.free(*f.view(from).buffer); });
}

static void decodeRealloc(Decoder &d, ReallocOp op) {
  d.emit([result = d.reg(op), from = d.reg(op.getSource()), type = op.getType(), mark = d.mark(),
          size = sizesOf(d, op.getType(), op->getOperands().drop_front())](Frame &f) {
    View old = f.view(from);
    View kept = f.view(result) = allocateMemRef(f.machine, type, f.integers(size, "a size"), mark);
    kept.buffer->isFreeable = true;
    kept.sizes[0] = old.sizes[0] = std::min(kept.sizes[0], old.sizes[0]);
    copyView(f, kept, old);
    f.machine.free(*old.buffer);
  });
}

static void decodeAllocaScope(Decoder &d, AllocaScopeOp op) {
  size_t outer = d.function.allocas.size();
  d.emitMoves(d.regs(op.getResults()), d.decodeBody(op.getBodyRegion().front())->getOpOperands());
  d.emit([own = Regs(ArrayRef(d.function.allocas).drop_front(outer))](Frame &f) {
    f.release(own, "was on the stack of a scope that has ended");
  });
}

void emitDma(Decoder &d, const DmaEnd &to, const DmaEnd &from, Value count, Value stride,
             Value run) {
  auto spaceOf = [](Value memref) {
    auto space =
        dyn_cast_if_present<IntegerAttr>(cast<MemRefType>(memref.getType()).getMemorySpace());
    return space ? space.getValue().getZExtValue() : 0;
  };
  // The stride is that of the slower memory, which has the lower number.
  d.emit([memories = d.regs({to.memref, from.memref}), to = to.indices, from = from.indices,
          count = d.reg(count), stride = d.reg(stride), run = d.reg(run ? run : count),
          scatters = spaceOf(to.memref) < spaceOf(from.memref)](Frame &f) {
    int64_t total = f.integer(count, "a size");
    int64_t length = f.integer(run, "a size");
    if (total == 0)
      return;
    if (total < 0 || length <= 0 || total % length)
      return f.machine.fail(ProblemKind::Undefined, "the transfer is no whole number of strides");
    auto end = [&](Reg memory, const Regs &indices, bool isStrided) {
      const View &whole = f.view(memory);
      int64_t at = f.locate(whole, false, [&](size_t i) { return f.integer(indices[i]); });
      View part{whole.buffer, whole.elementBytes, at};
      part.reshape({total / length, length});
      if (isStrided && stride.bytes)
        part.strides[0] = f.integer(stride);
      return part;
    };
    copyView(f, end(memories[0], to, scatters), end(memories[1], from, !scatters));
  });
}

static void decodeDma(Decoder &d, DmaStartOp op) {
  emitDma(d, {op.getDstMemRef(), d.regs(op.getDstIndices())},
          {op.getSrcMemRef(), d.regs(op.getSrcIndices())}, op.getNumElements(), op.getStride(),
          op.getNumElementsPerStride());
}

static void decodeGetGlobal(Decoder &d, GetGlobalOp op) {
  auto global = d.machine.symbols.lookupNearestSymbolFrom<GlobalOp>(op, op.getNameAttr());
  if (!global || global.isExternal())
    return d.unsupported("'" + op.getName() + "' is defined outside the program");
  View &view = d.machine.globals[global];
  MemRefType type = global.getType();
  if (!view.buffer && global.getConstant() && !global.isUninitialized() &&
      type.getLayout().isIdentity()) {
    view = constantView(d, global.getInitialValueAttr(), type);
    view.buffer->isConstant = true;
  } else if (!view.buffer) {
    view = allocateMemRef(d.machine, type, type.getShape(), d.machine.markFor(global));
    View value =
        global.isUninitialized() ? View() : constantView(d, global.getInitialValueAttr(), type);
    if (value.buffer && !d.machine.failed())
      view.write(value.window());
    view.buffer->isConstant = global.getConstant();
  }
  if (d.isInGpuKernel && gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type))
    d.function.sharedMemory.emplace_back(view.buffer, d.machine.markFor(global));
  d.emit([result = d.reg(op), view](Frame &f) { f.view(result) = view; });
}

static void decodeStore(Decoder &d, StoreOp op) {
  d.emit([value = d.reg(op.getValue()), to = d.reg(op.getMemref()),
          indices = d.regs(op.getIndices())](Frame &f) {
    f.store(value, f.view(to), [&](size_t i) { return f.index(indices[i].at); });
  });
}

static void decodeCopy(Decoder &d, CopyOp op) {
  d.emit([from = d.reg(op.getSource()), to = d.reg(op.getTarget())](Frame &f) {
    copyView(f, f.view(to), f.view(from));
  });
}

/// Decodes an op whose result is its first operand as `change` leaves it.
template <typename Change>
static void emitViewChange(Decoder &d, Operation *op, Change change) {
  d.emit([result = d.reg(op->getResult(0)), from = d.reg(op->getOperand(0)),
          change = std::move(change)](Frame &f) { change(f, f.view(result) = f.view(from)); });
}

static void decodeCast(Decoder &d, Operation *op) {
  auto type = dyn_cast<MemRefType>(op->getResult(0).getType());
  if (!type || !type.isStrided())
    return d.emitMove(d.reg(op->getResult(0)), d.reg(op->getOperand(0)));
  emitViewChange(d, op, [type, layout = type.getStridesAndOffset()](Frame &f, View &view) {
    if (!checkShape(f.machine, view.sizes, type.getShape()) || elementCount(view.sizes) == 0)
      return;
    auto agrees = [](int64_t a, int64_t b) { return ShapedType::isDynamic(a) || a == b; };
    bool fits = agrees(layout.second, view.offset);
    for (auto [expected, stride, size] : llvm::zip(layout.first, view.strides, view.sizes))
      fits &= size == 1 || agrees(expected, stride);
    if (!fits)
      f.machine.fail(ProblemKind::Undefined, "the memref does not have the layout of the new type");
  });
}

static void decodeSubView(Decoder &d, SubViewOp op) {
  emitViewChange(d, op, [slice = Slice(d, op, op.getDroppedDims())](Frame &f, View &view) {
    slice.narrow(f, view);
  });
}

static void decodeView(Decoder &d, ViewOp op) {
  emitViewChange(d, op,
                 [shift = d.reg(op.getByteShift()), bytes = elementBytesOf(op.getType()),
                  sizes = sizesOf(d, op.getType(), op.getSizes())](Frame &f, View &view) {
                   view.base = view.firstByte() + f.integer(shift);
                   view.offset = 0;
                   view.elementBytes = bytes;
                   view.reshape(f.integers(sizes, "a size"));
                 });
}

static void decodeReinterpretCast(Decoder &d, ReinterpretCastOp op) {
  emitViewChange(d, op,
                 [offset = d.indices(op.getMixedOffsets())[0],
                  sizes = d.indices(op.getMixedSizes()),
                  strides = d.indices(op.getMixedStrides())](Frame &f, View &view) {
                   view.offset = f.integer(offset);
                   view.sizes = f.integers(sizes, "a size");
                   view.strides = f.integers(strides);
                   if (llvm::any_of(view.sizes, [](int64_t size) { return size < 0; }))
                     f.machine.fail(ProblemKind::Undefined, "a size is negative");
                 });
}

static void decodeCollapse(Decoder &d, CollapseShapeOp op) {
  emitViewChange(d, op, [groups = op.getReassociationIndices()](Frame &f, View &view) {
    Extents sizes;
    Extents strides;
    for (const ReassociationIndices &group : groups) {
      int64_t size = 1;
      int64_t stride = view.strides[group.back()];
      for (int64_t i : llvm::reverse(group)) {
        if (view.sizes[i] == 1)
          continue;
        if (size == 1)
          stride = view.strides[i];
        else if (view.strides[i] != size * stride && elementCount(view.sizes) != 0)
          f.machine.fail(ProblemKind::Undefined, "the collapsed dimensions are not contiguous");
        size *= view.sizes[i];
      }
      sizes.push_back(size);
      strides.push_back(stride);
    }
    view.sizes = sizes;
    view.strides = strides;
  });
}

static void decodeExpand(Decoder &d, ExpandShapeOp op) {
  emitViewChange(d, op,
                 [groups = op.getReassociationIndices(),
                  shape = d.indices(op.getMixedOutputShape())](Frame &f, View &view) {
                   Extents sizes = f.integers(shape, "a size");
                   Extents strides(sizes.size(), 1);
                   for (auto [group, size, stride] : llvm::zip(groups, view.sizes, view.strides)) {
                     int64_t inner = 1;
                     for (int64_t i : llvm::reverse(group)) {
                       strides[i] = stride * inner;
                       inner *= sizes[i];
                     }
                     checkShape(f.machine, inner, size);
                   }
                   view.sizes = sizes;
                   view.strides = strides;
                 });
}

static void decodeTranspose(Decoder &d, TransposeOp op) {
  emitViewChange(d, op, [map = op.getPermutation()](Frame &, View &view) {
    view.sizes = applyPermutationMap<int64_t>(map, view.sizes);
    view.strides = applyPermutationMap<int64_t>(map, view.strides);
  });
}

static void decodeMetadata(Decoder &d, ExtractStridedMetadataOp op) {
  emitViewChange(d, op,
                 [offset = d.reg(op.getOffset()), sizes = d.regs(op.getSizes()),
                  strides = d.regs(op.getStrides())](Frame &f, View &view) {
                   f.setInteger(offset, std::exchange(view.offset, 0));
                   for (size_t i = 0; i < sizes.size(); ++i) {
                     f.setInteger(sizes[i], view.sizes[i]);
                     f.setInteger(strides[i], view.strides[i]);
                   }
                   view.reshape({});
                 });
}

static void decodePointer(Decoder &d, ExtractAlignedPointerAsIndexOp op) {
  d.emit([result = d.reg(op), from = d.reg(op.getSource())](Frame &f) {
    f.setInteger(result, int64_t(f.machine.addressOf(f.view(from).buffer)) + f.view(from).base);
  });
}

void addMemRefOps(OpTable &table) {
  table.add("memref.dim", decodeDim);
  table.add("memref.rank", decodeRank);
  table.add("memref.load", decodeLoad);
  table.add("memref.reshape", decodeReshape);
  for (StringRef name : {"memref.cast", "memref.memory_space_cast", "memref.assume_alignment"})
    table.add(name, decodeCast);
  table.add("memref.prefetch", decodeNothing);
  table.add("memref.dma_wait", decodeNothing);
  table.add("memref.distinct_objects", [](Decoder &d, Operation *op) {
    d.emitMoves(d.regs(op->getResults()), op->getOperands());
  });
  table.addAll(decodeAlloc<AllocOp>, decodeAlloc<AllocaOp>, decodeDealloc, decodeRealloc,
               decodeAllocaScope, decodeDma, decodeGetGlobal, decodeStore, decodeCopy,
               decodeSubView, decodeView, decodeReinterpretCast, decodeCollapse, decodeExpand,
               decodeTranspose, decodeMetadata, decodePointer);
}

} // namespace lockstep::interp
