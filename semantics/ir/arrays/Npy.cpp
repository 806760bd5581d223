// NumPy's .npy format, versions 1 to 3.
#include "semantics/ir/arrays/StoredArray.h"

using namespace mlir;

namespace lockstep {

StoredType StoredType::numpy(char kind, int64_t width) {
  static const std::map<char, StringRef> names = {
      {'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}, {'V', "void"}};
  // The ml_dtypes package stores its float8_e5m2 as `f1`.
  static const std::map<int64_t, const llvm::fltSemantics *> floats = {{1, &APFloat::Float8E5M2()},
                                                                       {2, &APFloat::IEEEhalf()},
                                                                       {4, &APFloat::IEEEsingle()},
                                                                       {8, &APFloat::IEEEdouble()}};
  StoredType type{.kind = kind, .width = width};
  if (kind == 'f' && floats.contains(width))
    type.semantics = floats.at(width);
  if (names.contains(kind))
    type.name = (names.at(kind) + Twine(8 * width)).str();
  else
    type.name = kind == 'b' ? "bool" : (Twine(kind) + Twine(width)).str();
  return type;
}

StoredType StoredType::of(Type element) {
  char kind = element.isF16() || element.isF32() || element.isF64() ? 'f' : 'V';
  if (element.isInteger(1))
    kind = 'b';
  else if (element.isIntOrIndex() && elementBits(element) <= 64)
    kind = element.isUnsignedInteger() ? 'u' : 'i';
  return numpy(kind, elementBytes(element));
}

std::string numpyShape(ArrayRef<int64_t> shape) {
  return llvm::formatv("({0:$[, ]}{1})", llvm::make_range(shape.begin(), shape.end()),
                       shape.size() == 1 ? "," : "");
}

/// The text that follows `'key':` in a header, or empty.
static StringRef headerValue(StringRef header, StringRef key) {
  StringRef rest = header.split(key).second;
  if (!rest.consume_front("'") && !rest.consume_front("\""))
    return {};
  rest = rest.ltrim();
  return rest.consume_front(":") ? rest.ltrim() : StringRef();
}

static bool parseShape(StringRef text, SmallVectorImpl<int64_t> &shape) {
  if (!text.consume_front("("))
    return false;
  while (!(text = text.ltrim()).starts_with(")")) {
    int64_t extent = 0;
    if (text.consumeInteger(10, extent) || extent < 0)
      return false;
    shape.push_back(extent);
    text.consume_front("L"); // Python 2 wrote long integers so.
    text = text.ltrim();
    if (!text.consume_front(",") && !text.starts_with(")"))
      return false;
  }
  return true;
}

llvm::Expected<StoredArray> parseNpyHeader(StringRef start, uint64_t size, StringRef path) {
  auto refuse = [&](const Twine &cause) { return makeProblem(ProblemKind::BadInput, cause, path); };
  if (!start.consume_front(npyMagic))
    return refuse("does not start like a .npy, .npz or .safetensors file; save it with numpy.save, "
                  "or name raw values .bin");
  int version = start.empty() ? 1 : static_cast<uint8_t>(start.front());
  if (version < 1 || version > 3)
    return refuse("needs .npy version 1, 2 or 3, found " + Twine(version));
  size_t preamble = version == 1 ? 4 : 6;
  size_t length = 0;
  for (size_t at = std::min(preamble, start.size()); at > 2; --at)
    length = (length << 8) | static_cast<uint8_t>(start[at - 1]);
  StoredArray array{.headerBytes = npyMagic.size() + preamble + length};
  if (size < array.headerBytes)
    return refuse(llvm::formatv("is truncated: its header needs {0} bytes, found {1}",
                                array.headerBytes, size));
  array.valueBytes = size - array.headerBytes;

  StringRef header = start.substr(preamble, length);
  StringRef order = headerValue(header, "fortran_order");
  array.fortranOrder = order.starts_with("True");
  if ((!array.fortranOrder && !order.starts_with("False")) ||
      !parseShape(headerValue(header, "shape"), array.shape))
    return refuse("has a damaged .npy header: it needs 'fortran_order' and 'shape'");

  StringRef dtype = headerValue(header, "descr");
  bool quoted = dtype.consume_front("'") || dtype.consume_front("\"");
  array.bigEndian = dtype.starts_with(">");
  dtype = dtype.ltrim("<>|=");
  StringRef digits = dtype.substr(1);
  int64_t width = 0;
  if (!quoted || digits.consumeInteger(10, width) || width < 1 || width > 1024)
    return refuse("needs an array of plain numbers, found objects or records");
  array.type = StoredType::numpy(dtype.front(), width);
  return array;
}

std::string npyHeader(const StoredType &type, ArrayRef<int64_t> shape) {
  std::string fields =
      llvm::formatv("{{'descr': '{0}{1}{2}', 'fortran_order': False, 'shape': {3}, }",
                    type.width == 1 ? '|' : '<', type.kind, type.width, numpyShape(shape));
  // The values start at a multiple of 64 bytes, after ten bytes of preamble and a newline.
  fields.resize(llvm::alignTo(fields.size() + 11, 64) - 11, ' ');
  fields += '\n';
  std::string header = npyMagic.str();
  header += {1, 0, static_cast<char>(fields.size() & 0xFF), static_cast<char>(fields.size() >> 8)};
  return header + fields;
}

} // namespace lockstep
