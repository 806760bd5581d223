// What tensors and memrefs have in common.
#include "semantics/interp/dialects/Dialects.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::interp {

Slice::Slice(Decoder &d, OffsetSizeAndStrideOpInterface op, llvm::SmallBitVector dropped)
    : offsets(d.indices(op.getMixedOffsets())), sizes(d.indices(op.getMixedSizes())),
      strides(d.indices(op.getMixedStrides())), dropped(std::move(dropped)) {}

bool Slice::narrow(Frame &f, View &view) const {
  size_t kept = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    int64_t offset = f.integer(offsets[i]);
    int64_t size = f.integer(sizes[i], "a size");
    int64_t stride = f.integer(strides[i]);
    if (!f.machine.checkRange(offset, size, stride, view.sizes[i], i))
      return false;
    view.offset += offset * view.strides[i];
    if (dropped.test(i))
      continue;
    view.strides[kept] = view.strides[i] * stride;
    view.sizes[kept++] = size;
  }
  view.sizes.truncate(kept);
  view.strides.truncate(kept);
  return !f.machine.failed();
}

Regs sizesOf(Decoder &d, Type type, ValueRange dynamicSizes) {
  Regs sizes;
  size_t used = 0;
  for (int64_t size : shapeOf(type))
    sizes.push_back(ShapedType::isDynamic(size) ? d.reg(dynamicSizes[used++]) : d.constant(size));
  return sizes;
}

View constantView(Decoder &d, Attribute value, ShapedType type) {
  View view;
  view.elementBytes = elementBytesOf(type);
  view.reshape(type.getShape());
  view.buffer =
      d.machine.borrow(value, elementCount({elementCount(view.sizes), view.elementBytes}));
  if (view.buffer)
    return view;
  view = d.machine.allocate(type.getShape(), elementBytesOf(type), 0);
  if (!d.machine.failed() &&
      !writeConstant(value, {view.buffer->lanes().data, size_t(view.buffer->size())}))
    d.unsupported(isa<DenseResourceElementsAttr>(value)
                      ? "its data is not present; it belongs in the text, or in a "
                        "weights.safetensors beside it"
                      : "its value is not dense elements");
  return view;
}

bool checkShape(Machine &machine, ArrayRef<int64_t> sizes, ArrayRef<int64_t> expected) {
  if (succeeded(verifyCompatibleShape(sizes, expected)))
    return true;
  auto describe = [](ArrayRef<int64_t> shape) {
    return llvm::join(llvm::map_range(shape,
                                      [](int64_t size) {
                                        return ShapedType::isDynamic(size) ? "?"
                                                                           : std::to_string(size);
                                      }),
                      ", ");
  };
  machine.fail(ProblemKind::Undefined,
               "the shape must be [" + describe(expected) + "], and is [" + describe(sizes) + "]");
  return false;
}

void copyView(Frame &f, const View &to, const View &from) {
  if (f.machine.failed() || !checkShape(f.machine, from.sizes, to.sizes) ||
      !f.machine.checkAccess(to, true) || !f.machine.checkAccess(from, false) ||
      !f.machine.spend(elementCount(to.sizes) / 16))
    return;
  if (to.buffer != from.buffer)
    return to.write(from.window());
  View held = f.copyOf(from);
  if (!f.machine.failed())
    to.write(held.window());
}

Reg emitDestination(Decoder &d, Operation *op, OpOperand &destination) {
  if (op->getNumResults() == 0)
    return d.reg(destination.get());
  Reg result = d.reg(op->getResult(0));
  d.emitMoves(result, d.source(destination));
  d.emit([result](Frame &f) { f.makeWritable(f.view(result)); });
  return result;
}

void decodeDim(Decoder &d, Operation *op) {
  d.emit([result = d.reg(op->getResult(0)), from = d.regs(op->getOperands())](Frame &f) {
    const Extents &sizes = f.view(from[0]).sizes;
    int64_t dimension = f.integer(from[1]);
    if (uint64_t(dimension) >= sizes.size())
      return f.machine.fail(ProblemKind::Undefined, "there is no dimension " + Twine(dimension));
    f.setInteger(result, sizes[dimension]);
  });
}

void decodeRank(Decoder &d, Operation *op) {
  d.emit([result = d.reg(op->getResult(0)), from = d.reg(op->getOperand(0))](Frame &f) {
    f.setInteger(result, int64_t(f.view(from).sizes.size()));
  });
}

void decodeLoad(Decoder &d, Operation *op) {
  d.emit([result = d.reg(op->getResult(0)), from = d.reg(op->getOperand(0)),
          indices = d.regs(op->getOperands().drop_front())](Frame &f) {
    f.load(result, f.view(from), [&](size_t i) { return f.index(indices[i].at); });
  });
}

void decodeReshape(Decoder &d, Operation *op) {
  Type sizeType = getElementTypeOrSelf(op->getOperand(1));
  d.emit([result = d.reg(op->getResult(0)), from = d.regs(op->getOperands()),
          size = d.scratch(sizeType),
          type = cast<ShapedType>(op->getResult(0).getType())](Frame &f) {
    Extents sizes;
    for (int64_t i = 0; i < f.view(from[1]).sizes[0] && !f.machine.failed(); ++i) {
      f.load(size, f.view(from[1]), [i](size_t) { return i; });
      sizes.push_back(f.integer(size, "a size"));
    }
    if (elementCount(sizes) != elementCount(f.view(from[0]).sizes) ||
        llvm::any_of(sizes, [](int64_t each) { return each < 0; }))
      return f.machine.fail(ProblemKind::Undefined, "the new shape has another number of elements");
    if (type.hasRank())
      checkShape(f.machine, sizes, type.getShape());
    f.view(result) = f.view(from[0]);
    f.view(result).reshape(sizes);
  });
}

void decodeEmpty(Decoder &d, Value result, ValueRange dynamicSizes) {
  d.emit([to = d.reg(result), sizes = sizesOf(d, result.getType(), dynamicSizes),
          bytes = elementBytesOf(result.getType()), mark = d.mark()](Frame &f) {
    f.view(to) = f.machine.allocate(f.integers(sizes, "a size"), bytes, mark);
  });
}

} // namespace lockstep::interp
