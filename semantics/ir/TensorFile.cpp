#include "semantics/ir/TensorFile.h"

#include "semantics/ir/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep {

static constexpr llvm::StringLiteral npyMagic = "\x93NUMPY";

namespace {

/// How the values in a file are laid out.
struct Layout {
  char kind = 'V'; ///< NumPy's letter: b, i, u, f, or V for a raw record.
  int64_t width = 0;
  bool bigEndian = false;
  bool fortranOrder = false;
  SmallVector<int64_t> shape;
  StringRef data;
};

} // namespace

std::optional<int64_t> tensorBytes(ArrayRef<int64_t> shape, Type elementType) {
  std::optional<int64_t> bytes = elementBytes(elementType);
  for (int64_t extent : shape)
    bytes = bytes ? llvm::checkedMul(*bytes, extent) : std::nullopt;
  return bytes;
}

static char numpyKind(Type type) {
  if (type.isInteger(1))
    return 'b';
  if (type.isIntOrIndex() && elementBits(type) <= 64)
    return type.isUnsignedInteger() ? 'u' : 'i';
  return type.isF16() || type.isF32() || type.isF64() ? 'f' : 'V';
}

static std::string numpyName(char kind, int64_t width) {
  static const std::map<char, StringRef> names = {
      {'i', "int"}, {'u', "uint"}, {'f', "float"}, {'c', "complex"}, {'V', "void"}};
  auto name = names.find(kind);
  if (name != names.end())
    return (name->second + Twine(8 * width)).str();
  return kind == 'b' ? "bool" : (Twine(kind) + Twine(width)).str();
}

static std::string numpyShape(ArrayRef<int64_t> shape) {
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

static llvm::Expected<Layout> parseNpy(StringRef file, StringRef path) {
  auto refuse = [&](const Twine &cause) { return makeProblem(ProblemKind::BadInput, cause, path); };
  if (!file.consume_front(npyMagic))
    return refuse("needs to be a .npy file, but does not start like one; save it with numpy.save, "
                  "or name raw values .bin");
  int version = file.empty() ? 1 : static_cast<uint8_t>(file.front());
  if (version < 1 || version > 3)
    return refuse("needs .npy version 1, 2 or 3, found " + Twine(version));
  size_t start = version == 1 ? 4 : 6;
  size_t length = 0;
  for (size_t at = std::min(start, file.size()); at > 2; --at)
    length = (length << 8) | static_cast<uint8_t>(file[at - 1]);
  if (file.size() < start + length)
    return refuse(llvm::formatv("is truncated: its header needs {0} bytes, found {1}",
                                npyMagic.size() + start + length, npyMagic.size() + file.size()));
  StringRef header = file.substr(start, length);

  Layout layout{.data = file.drop_front(start + length)};
  StringRef order = headerValue(header, "fortran_order");
  layout.fortranOrder = order.starts_with("True");
  if ((!layout.fortranOrder && !order.starts_with("False")) ||
      !parseShape(headerValue(header, "shape"), layout.shape))
    return refuse("has a damaged .npy header: it needs 'fortran_order' and 'shape'");

  StringRef dtype = headerValue(header, "descr");
  bool quoted = dtype.consume_front("'") || dtype.consume_front("\"");
  layout.bigEndian = dtype.starts_with(">");
  dtype = dtype.ltrim("<>|=");
  StringRef width = dtype.substr(1);
  if (!quoted || width.consumeInteger(10, layout.width) || layout.width < 1 || layout.width > 1024)
    return refuse("needs an array of plain numbers, found objects or records");
  layout.kind = dtype.front();
  return layout;
}

static llvm::Error checkType(const Layout &layout, RankedTensorType needed, StringRef path) {
  Type element = needed.getElementType();
  char kind = numpyKind(element);
  // A signless integer is its bits, so either of NumPy's readings of them will do.
  bool eitherSign = element.isSignlessIntOrIndex() && (layout.kind == 'i' || layout.kind == 'u');
  bool typeFits = (layout.kind == kind || eitherSign) && layout.width == elementBytes(element);
  if (typeFits && succeeded(verifyCompatibleShape(layout.shape, needed.getShape())))
    return llvm::Error::success();
  std::string wanted = numpyName(kind, elementBytes(element));
  return makeProblem(ProblemKind::BadInput,
                     llvm::formatv("has the wrong {0}: the program needs {1} ({2}), found {3} of "
                                   "shape {4}",
                                   typeFits ? "shape" : "type", needed, wanted,
                                   numpyName(layout.kind, layout.width), numpyShape(layout.shape)),
                     path);
}

static llvm::Expected<Layout> rawLayout(StringRef file, RankedTensorType needed, StringRef path) {
  Layout layout{.width = elementBytes(needed.getElementType()),
                .shape = llvm::to_vector(needed.getShape()),
                .data = file};
  if (needed.getNumDynamicDims() > 1)
    return makeProblem(
        ProblemKind::BadInput,
        llvm::formatv("a raw file cannot settle the shape of {0}; save it as .npy", needed), path);
  auto *open = llvm::find(layout.shape, ShapedType::kDynamic);
  if (open != layout.shape.end()) {
    *open = 1;
    int64_t slice = tensorBytes(layout.shape, needed.getElementType()).value_or(0);
    *open = slice == 0 ? 0 : llvm::divideCeilSigned(static_cast<int64_t>(file.size()), slice);
  }
  return layout;
}

static void copyValues(const Layout &layout, Tensor &tensor) {
  uint8_t *target = tensor.mutableBytes().data();
  if (!layout.fortranOrder && !layout.bigEndian) {
    llvm::copy(layout.data.bytes(), target);
    return;
  }
  for (int64_t position = 0; position < tensor.size(); ++position, target += layout.width) {
    int64_t source = position;
    if (layout.fortranOrder) {
      source = 0;
      int64_t rest = position;
      for (int64_t extent : llvm::reverse(layout.shape)) {
        source = (source * extent) + (rest % extent);
        rest /= extent;
      }
    }
    llvm::copy(layout.data.substr(source * layout.width, layout.width).bytes(), target);
    if (layout.bigEndian)
      std::reverse(target, target + layout.width);
  }
}

/// Refuses a value that needs the unused bits of its container.
static llvm::Error checkValuesFit(const Tensor &tensor, StringRef path) {
  unsigned bits = elementBits(tensor.elementType());
  int64_t width = elementBytes(tensor.elementType());
  if (bits == 8 * width || !tensor.elementType().isInteger())
    return llvm::Error::success();
  for (int64_t position = 0; position < tensor.size(); ++position) {
    APInt value(8 * width, 0);
    llvm::LoadIntFromMemory(value, &tensor.bytes()[position * width], width);
    if (!value.isIntN(bits) && !value.isSignedIntN(bits))
      return makeProblem(ProblemKind::BadInput,
                         llvm::formatv("needs values that fit {0}, found {1} at position {2}",
                                       tensor.elementType(), llvm::toString(value, 10, true),
                                       position),
                         path);
  }
  return llvm::Error::success();
}

llvm::Expected<Tensor> readTensor(StringRef path, RankedTensorType needed) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  bool raw = path.ends_with_insensitive(".bin");
  StringRef contents = (*file)->getBuffer();
  auto layout = raw ? rawLayout(contents, needed, path) : parseNpy(contents, path);
  if (!layout)
    return layout.takeError();
  if (llvm::Error error = raw ? llvm::Error::success() : checkType(*layout, needed, path))
    return error;

  auto type = RankedTensorType::get(layout->shape, needed.getElementType());
  int64_t bytes = tensorBytes(layout->shape, needed.getElementType()).value_or(INT64_MAX);
  if (std::cmp_not_equal(bytes, layout->data.size()))
    return makeProblem(
        ProblemKind::BadInput,
        llvm::formatv("is {0}: {1} needs {2} bytes of values, found {3}",
                      std::cmp_greater(bytes, layout->data.size()) ? "truncated" : "too long", type,
                      bytes, layout->data.size()),
        path);
  Tensor tensor(type);
  copyValues(*layout, tensor);
  if (llvm::Error error = checkValuesFit(tensor, path))
    return error;
  tensor.clearUnusedBits();
  return tensor;
}

llvm::Error writeTensor(StringRef path, const Tensor &tensor) {
  char kind = numpyKind(tensor.elementType());
  int64_t width = elementBytes(tensor.elementType());
  std::string header =
      llvm::formatv("{{'descr': '{0}{1}{2}', 'fortran_order': False, 'shape': {3}, }",
                    width == 1 ? '|' : '<', kind, width, numpyShape(tensor.shape()));
  // The values start at a multiple of 64 bytes, after ten bytes of preamble and a newline.
  header.resize(llvm::alignTo(header.size() + 11, 64) - 11, ' ');
  header += '\n';

  std::string file = npyMagic.str();
  file += {1, 0, static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
  file += header;
  size_t start = file.size();
  file += llvm::toStringRef(tensor.bytes());
  if (kind == 'i' && elementBits(tensor.elementType()) != 8 * width)
    for (int64_t position = 0; position < tensor.size(); ++position)
      llvm::StoreIntToMemory(tensor.bits(position).sext(8 * width),
                             reinterpret_cast<uint8_t *>(&file[start + (position * width)]), width);
  return writeFile(path, file);
}

} // namespace lockstep
