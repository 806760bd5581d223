#include "semantics/interp/engine/Layout.h"

#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::interp {

static std::optional<Layout> repeat(int64_t count, int64_t stride, int64_t alignment) {
  int64_t bytes = elementCount({count, stride});
  if (bytes >> 40)
    return std::nullopt;
  return Layout{bytes, alignment ? alignment : int64_t(llvm::PowerOf2Ceil(bytes))};
}

/// Of the first `count` members, with `bytes` rounded up to where the next one starts.
static std::optional<Layout> layoutOfMembers(LLVM::LLVMStructType type, size_t count) {
  Layout whole;
  for (auto [position, member] : llvm::enumerate(type.getBody())) {
    std::optional<Layout> part = layoutOf(member);
    if (!part)
      return std::nullopt;
    int64_t alignment = type.isPacked() ? 1 : part->alignment;
    whole = {Layout{whole.bytes, alignment}.stride(), std::max(whole.alignment, alignment)};
    if (position == count)
      return whole;
    whole.bytes += part->stride();
  }
  return Layout{whole.stride(), whole.alignment};
}

Type storageOf(Type type) {
  auto quantized = dyn_cast<quant::QuantizedType>(type);
  return quantized ? quantized.getStorageType() : type;
}

std::optional<Layout> layoutOf(Type type) {
  constexpr unsigned widestInteger = 1 << 16;
  type = storageOf(type);
  if (type.isIntOrIndexOrFloat()) {
    if (elementBits(type) == 0 || elementBits(type) > widestInteger)
      return std::nullopt;
    return Layout{elementBytes(type), std::min<int64_t>(elementBytes(type), 16)};
  }
  if (isa<LLVM::LLVMPointerType, FunctionType>(type))
    return Layout{8, 8};
  if (auto vector = dyn_cast<VectorType>(type); vector && !vector.isScalable())
    if (std::optional<Layout> lane = layoutOf(vector.getElementType()))
      return repeat(elementCount(vector.getShape()), lane->bytes, 0);
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    if (std::optional<Layout> element = layoutOf(array.getElementType()))
      return repeat(int64_t(array.getNumElements()), element->stride(), element->alignment);
  if (auto record = dyn_cast<LLVM::LLVMStructType>(type); record && !record.isOpaque())
    return layoutOfMembers(record, record.getBody().size());
  return std::nullopt;
}

int64_t bytesOf(Type type) { return layoutOf(type).value_or(Layout{}).bytes; }

std::pair<int64_t, Type> memberOf(Type aggregate, int64_t position) {
  if (auto record = dyn_cast<LLVM::LLVMStructType>(aggregate))
    return {layoutOfMembers(record, position).value_or(Layout{}).bytes, record.getBody()[position]};
  auto array = dyn_cast<LLVM::LLVMArrayType>(aggregate);
  Type element = array ? array.getElementType() : getElementTypeOrSelf(aggregate);
  return {position * layoutOf(element).value_or(Layout{}).stride(), element};
}

int64_t elementBytesOf(Type type) { return bytesOf(getElementTypeOrSelf(type)); }

ArrayRef<int64_t> shapeOf(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.getShape() : ArrayRef<int64_t>();
}

static bool writeBits(const APInt &bits, MutableArrayRef<uint8_t> bytes) {
  if (bits.getActiveBits() > 8 * bytes.size() || bytes.empty())
    return false;
  llvm::StoreIntToMemory(bits.zextOrTrunc(8 * bytes.size()), bytes.data(), bytes.size());
  return true;
}

static bool writeRaw(ArrayRef<char> raw, MutableArrayRef<uint8_t> bytes) {
  if (raw.size() != bytes.size())
    return false;
  llvm::copy(raw, bytes.begin());
  return true;
}

static bool writeElements(DenseIntOrFPElementsAttr dense, MutableArrayRef<uint8_t> bytes) {
  Type element = dense.getElementType();
  int64_t width = bytesOf(element);
  if (!width || dense.getNumElements() * width != int64_t(bytes.size()))
    return false;
  if (elementBits(element) == 8 * width && !dense.isSplat())
    return writeRaw(dense.getRawData(), bytes);
  auto bitsAt = [&](int64_t position) {
    return isa<FloatType>(element) ? dense.getValues<APFloat>()[position].bitcastToAPInt()
                                   : dense.getValues<APInt>()[position];
  };
  for (int64_t i = 0, count = dense.getNumElements(); i < count; ++i) {
    if (i > 0 && dense.isSplat())
      copyBytes(&bytes[i * width], bytes.data(), width);
    else
      writeBits(bitsAt(i), bytes.slice(i * width, width));
  }
  return true;
}

static bool writeSparse(SparseElementsAttr sparse, MutableArrayRef<uint8_t> bytes) {
  int64_t width = bytesOf(sparse.getElementType());
  std::vector<uint8_t> values(sparse.getValues().getNumElements() * width);
  if (sparse.getNumElements() * width != int64_t(bytes.size()) ||
      !writeConstant(sparse.getValues(), values))
    return false;
  auto index = sparse.getIndices().value_begin<int64_t>();
  for (size_t at = 0; at < values.size(); at += width) {
    int64_t position = 0;
    for (int64_t size : sparse.getType().getShape())
      position = position * size + *index++;
    std::memcpy(&bytes[position * width], &values[at], width);
  }
  return true;
}

bool writeConstant(Attribute value, MutableArrayRef<uint8_t> bytes) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return writeBits(integer.getValue(), bytes);
  if (auto real = dyn_cast<FloatAttr>(value))
    return writeBits(real.getValue().bitcastToAPInt(), bytes);
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(value))
    return writeElements(dense, bytes);
  if (auto sparse = dyn_cast<SparseElementsAttr>(value))
    return writeSparse(sparse, bytes);
  if (auto text = dyn_cast<StringAttr>(value))
    return writeRaw({text.data(), text.size()}, bytes);
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  AsmResourceBlob *blob = resource ? resource.getRawHandle().getBlob() : nullptr;
  if (!blob || !resource.getElementType().isIntOrIndexOrFloat() ||
      !writeRaw(blob->getData(), bytes))
    return false;
  // A blob need not leave an element's unused bits zero.
  int64_t width = bytesOf(resource.getElementType());
  int64_t bits = elementBits(resource.getElementType());
  for (int64_t byte = bits / 8; byte < width; ++byte)
    for (size_t at = byte; at < bytes.size(); at += width)
      bytes[at] &= byte == bits / 8 ? (1 << bits % 8) - 1 : 0;
  return true;
}

} // namespace lockstep::interp
