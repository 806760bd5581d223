// The quant dialect. A quantized value is held as its storage integer.
#include "semantics/interp/Boundary.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace mlir::quant;

namespace lockstep::interp {

namespace {
/// A type's scales and zero points, in the expressed type, and which element each belongs to.
class Parameters {
public:
  Parameters(Decoder &d, QuantizedType type) : expressed(type.getExpressedType()) {
    if (auto layer = dyn_cast<UniformQuantizedType>(type)) {
      add(layer.getScale(), layer.getZeroPoint());
    } else if (auto axis = dyn_cast<UniformQuantizedPerAxisType>(type)) {
      for (auto [scale, zero] : llvm::zip(axis.getScales(), axis.getZeroPoints()))
        add(scale, zero);
      blocks.push_back({size_t(axis.getQuantizedDimension()), 1, int64_t(axis.getScales().size())});
    } else if (auto grid = dyn_cast<UniformQuantizedSubChannelType>(type)) {
      for (auto [scale, zero] : llvm::zip(grid.getScales().getValues<APFloat>(),
                                          grid.getZeroPoints().getValues<APInt>()))
        add(FloatAttr::getValueAsDouble(scale),
            type.isSigned() ? zero.getSExtValue() : int64_t(zero.getZExtValue()));
      for (auto [dimension, count] : llvm::enumerate(grid.getScales().getType().getShape()))
        blocks.push_back({dimension, INT64_MAX, count});
      for (auto [dimension, size] : grid.getBlockSizeInfo())
        if (size_t(dimension) < blocks.size())
          blocks[dimension].size = size;
    }
    if (scales.empty() || !isa<IntegerType>(type.getStorageType()))
      d.unsupported("its type is not uniformly quantized into an integer");
  }

  /// A scale and a zero point for every element of a tensor of that shape.
  std::pair<View, View> spread(Machine &machine, ArrayRef<int64_t> sizes) const {
    int64_t bytes = bytesOf(expressed);
    std::pair all{machine.allocate(sizes, bytes, 0), machine.allocate(sizes, bytes, 0)};
    for (const Blocks &along : blocks)
      if (along.dimension >= sizes.size() ||
          (sizes[along.dimension] - 1) / along.size >= along.count)
        machine.fail(ProblemKind::Undefined, "the type has too few scales for the tensor's shape");
    Extents point(sizes.size(), 0);
    int64_t count = machine.failed() ? 0 : elementCount(sizes);
    for (int64_t i = 0; i < count; ++i, advance(point, sizes)) {
      int64_t number = 0;
      for (const Blocks &along : blocks)
        number = number * along.count + point[along.dimension] / along.size;
      copyBytes(all.first.buffer->lanes().data + i * bytes, &scales[number * bytes], bytes);
      copyBytes(all.second.buffer->lanes().data + i * bytes, &zeros[number * bytes], bytes);
    }
    return all;
  }

private:
  void add(double scale, int64_t zero) {
    size_t bytes = bytesOf(expressed);
    for (auto [list, value] : {std::pair(&scales, scale), std::pair(&zeros, double(zero))}) {
      list->resize(list->size() + bytes);
      writeConstant(FloatAttr::get(expressed, value), MutableArrayRef(*list).take_back(bytes));
    }
  }

  struct Blocks {
    size_t dimension;
    int64_t size, count;
  };
  Type expressed;
  SmallVector<Blocks> blocks;
  std::vector<uint8_t> scales, zeros;
};
} // namespace

/// Decodes an op whose result, a scalar or a tensor, is what `compute` makes of its operand.
template <typename Compute>
static void emitCast(Decoder &d, Operation *op, Compute compute) {
  d.emit([result = d.reg(op->getResult(0)), from = d.reg(op->getOperand(0)),
          type = op->getOperand(0).getType(), compute = std::move(compute)](Frame &f) {
    View made = compute(f, viewOf(f, from, type));
    if (result.isView)
      f.view(result) = std::move(made);
    else if (!f.machine.failed())
      f.set(result, made.buffer->lanes());
  });
}

static Arithmetic operation(Decoder &d, StringRef name, Type result, TypeRange operands) {
  return arithmeticOf(d, name, result, operands).value_or(Arithmetic());
}

static void decodeQuantize(Decoder &d, QuantizeCastOp op) {
  QuantizedType type = op.getQuantizedType();
  Type real = op.getFloatType();
  Type wide = Float64Type::get(op.getContext()); // It holds the storage's limits exactly.
  emitCast(
      d, op,
      [type, wide, parameters = Parameters(d, type),
       divide = operation(d, "divf", real, {real, real}),
       add = operation(d, "addf", real, {real, real}), widen = operation(d, "extf", wide, real),
       clamp = operation(d, "clampf", wide, {wide, wide, wide}),
       convert = operation(d, type.isSigned() ? "fptosi" : "fptoui", type.getStorageType(), wide)](
          Frame &f, const View &x) {
        auto [scale, zero] = parameters.spread(f.machine, x.sizes);
        View stored = computeTensor(f, add, {computeTensor(f, divide, {x, scale}), zero});
        View low = filledWith(f.machine, x.sizes, wide, double(type.getStorageTypeMin()));
        View high = filledWith(f.machine, x.sizes, wide, double(type.getStorageTypeMax()));
        return computeTensor(f, convert,
                             computeTensor(f, clamp, {computeTensor(f, widen, stored), low, high}));
      });
}

static void decodeDequantize(Decoder &d, DequantizeCastOp op) {
  QuantizedType type = op.getQuantizedType();
  Type real = op.getFloatType();
  emitCast(
      d, op,
      [parameters = Parameters(d, type),
       convert = operation(d, type.isSigned() ? "sitofp" : "uitofp", real, type.getStorageType()),
       subtract = operation(d, "subf", real, {real, real}),
       multiply = operation(d, "mulf", real, {real, real})](Frame &f, const View &x) {
        auto [scale, zero] = parameters.spread(f.machine, x.sizes);
        View centred = computeTensor(f, subtract, {computeTensor(f, convert, x), zero});
        return computeTensor(f, multiply, {centred, scale});
      });
}

static void decodeStorageCast(Decoder &d, StorageCastOp op) {
  d.emitMoves(d.reg(op), d.source(op.getInputMutable()));
}

void addQuantOps(OpTable &table) {
  table.addAll(decodeQuantize, decodeDequantize, decodeStorageCast);
}

} // namespace lockstep::interp
