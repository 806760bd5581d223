#include "semantics/ir/TensorFile.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/arrays/StoredArray.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace lockstep {

namespace {

enum class Format : uint8_t { Raw, Npy, Npz, Safetensors };

/// An open file, with the arrays in it that a source names. A raw file describes none.
struct Source {
  std::unique_ptr<llvm::MemoryBuffer> file;
  Format format = Format::Raw;
  std::vector<StoredArray> arrays;
};

} // namespace

static std::optional<int64_t> bytesOf(ArrayRef<int64_t> shape, int64_t width) {
  std::optional<int64_t> bytes = width;
  for (int64_t extent : shape)
    bytes = bytes ? llvm::checkedMul(*bytes, extent) : std::nullopt;
  return bytes;
}

std::optional<int64_t> tensorBytes(ArrayRef<int64_t> shape, Type elementType) {
  return bytesOf(shape, elementBytes(elementType));
}

StringRef fileOfSource(StringRef source) {
  if (llvm::sys::fs::exists(source))
    return source;
  for (size_t colon = source.find(':'); colon != StringRef::npos;
       colon = source.find(':', colon + 1))
    if (llvm::sys::fs::is_regular_file(source.take_front(colon)))
      return source.take_front(colon);
  return source;
}

static Format formatOf(StringRef path, StringRef contents) {
  if (contents.starts_with(npyMagic))
    return Format::Npy;
  if (path.ends_with_insensitive(".bin") || path.ends_with_insensitive(".raw"))
    return Format::Raw;
  if (contents.starts_with("PK"))
    return Format::Npz;
  if (contents.substr(8).starts_with("{") || path.ends_with_insensitive(".safetensors"))
    return Format::Safetensors;
  return Format::Npy;
}

static std::string listNames(ArrayRef<StoredArray> arrays) {
  constexpr size_t shown = 12;
  std::string list =
      llvm::join(llvm::map_range(arrays.take_front(shown),
                                 [](const StoredArray &array) { return array.name; }),
                 ", ");
  return arrays.size() > shown ? list + ", ..." : list;
}

static llvm::Expected<std::vector<StoredArray>> parseArrays(Format format, StringRef contents,
                                                            StringRef path) {
  if (format == Format::Raw)
    return std::vector<StoredArray>();
  if (format != Format::Npy)
    return format == Format::Npz ? parseNpz(contents, path) : parseSafetensors(contents, path);
  auto array = parseNpyHeader(contents, contents.size(), path);
  if (!array)
    return array.takeError();
  array->contents = [contents](std::string &) { return contents; };
  return std::vector{std::move(*array)};
}

static llvm::Expected<Source> openSource(StringRef name) {
  StringRef path = fileOfSource(name);
  Source source;
  if (llvm::Error error = mapFile(path).moveInto(source.file))
    return error;
  StringRef contents = source.file->getBuffer();
  source.format = formatOf(path, contents);
  if (llvm::Error error = parseArrays(source.format, contents, path).moveInto(source.arrays))
    return error;
  if (source.format != Format::Raw && source.arrays.empty())
    return makeProblem(ProblemKind::BadInput, "holds no array", path);
  if (path == name)
    return source;

  StringRef member = name.drop_front(path.size() + 1);
  std::string known = listNames(source.arrays);
  llvm::erase_if(source.arrays, [&](const StoredArray &array) { return array.name != member; });
  if (source.arrays.size() != 1)
    return makeProblem(ProblemKind::BadInput,
                       "needs one array called '" + member + "', but " +
                           (known.empty() ? "is no archive" : "holds " + known),
                       path);
  return source;
}

static llvm::Expected<Source> openSingle(StringRef name) {
  auto source = openSource(name);
  if (source && source->arrays.size() > 1)
    return makeProblem(ProblemKind::BadInput,
                       "holds several arrays where one is needed (" + listNames(source->arrays) +
                           "); name one as FILE:NAME",
                       name);
  return source;
}

llvm::Expected<ArchiveIndex> indexArchive(StringRef source) {
  // A pipe can be read only once.
  if (!llvm::sys::fs::is_regular_file(source))
    return ArchiveIndex();
  auto opened = openSource(source);
  if (!opened)
    return opened.takeError();
  ArchiveIndex index{.ordered = opened->format == Format::Npz};
  if (opened->format != Format::Npy)
    for (const StoredArray &array : opened->arrays)
      index.names.push_back(array.name);
  return index;
}

std::optional<TensorHeader> peekTensor(StringRef source) {
  if (!llvm::sys::fs::is_regular_file(fileOfSource(source)))
    return std::nullopt;
  std::optional<Source> opened = llvm::expectedToOptional(openSingle(source));
  if (!opened || opened->arrays.empty())
    return std::nullopt;
  return TensorHeader{opened->arrays[0].shape, opened->arrays[0].type.semantics != nullptr};
}

static llvm::Expected<StoredArray> describeRaw(StringRef file, RankedTensorType needed,
                                               StringRef path) {
  StoredArray array{.type = StoredType::of(needed.getElementType()),
                    .shape = llvm::to_vector(needed.getShape()),
                    .valueBytes = file.size(),
                    .contents = [file](std::string &) { return file; }};
  if (needed.getNumDynamicDims() > 1)
    return makeProblem(ProblemKind::BadInput,
                       llvm::formatv("a raw file cannot settle the shape of {0}; give it with "
                                     "--shape, or save the tensor as .npy",
                                     needed),
                       path);
  auto *open = llvm::find(array.shape, ShapedType::kDynamic);
  if (open != array.shape.end()) {
    *open = 1;
    int64_t slice = bytesOf(array.shape, array.type.width).value_or(0);
    *open = slice == 0 ? 0 : llvm::divideCeilSigned(static_cast<int64_t>(file.size()), slice);
  }
  return array;
}

/// Looks at no value, so that a file that lies about its size costs nothing.
static llvm::Error checkDescription(const StoredArray &array, RankedTensorType needed,
                                    StringRef path) {
  auto refuse = [&](const Twine &cause) { return makeProblem(ProblemKind::BadInput, cause, path); };
  Type element = needed.getElementType();
  bool convertible = isConvertible(array.type, element);
  if (!convertible || failed(verifyCompatibleShape(array.shape, needed.getShape())))
    return refuse(llvm::formatv("has the wrong {0}: the program needs {1} ({2}), found {3} of "
                                "shape {4}",
                                convertible ? "shape" : "type", needed,
                                StoredType::of(element).name, array.type.name,
                                numpyShape(array.shape)));
  auto type = RankedTensorType::get(array.shape, element);
  int64_t bytes = bytesOf(array.shape, array.type.width).value_or(INT64_MAX);
  if (std::cmp_not_equal(bytes, array.valueBytes))
    return refuse(
        llvm::formatv("is {0}: {1} needs {2} bytes of values, found {3}",
                      std::cmp_greater(bytes, array.valueBytes) ? "truncated" : "too long", type,
                      bytes, array.valueBytes));
  if (std::max(bytes, tensorBytes(array.shape, element).value_or(INT64_MAX)) > memoryForOneFile())
    return refuse(llvm::formatv("holds a {0}, which is too large for this machine's memory", type));
  return llvm::Error::success();
}

llvm::Expected<Tensor> readTensor(StringRef source, RankedTensorType needed, bool cast) {
  auto opened = openSingle(source);
  if (!opened)
    return opened.takeError();
  llvm::Expected<StoredArray> array = opened->format == Format::Raw
                                          ? describeRaw(opened->file->getBuffer(), needed, source)
                                          : opened->arrays.front();
  if (llvm::Error error = array ? checkDescription(*array, needed, source) : array.takeError())
    return error;
  std::string storage;
  auto contents = array->contents(storage);
  if (!contents)
    return contents.takeError();
  Tensor tensor(RankedTensorType::get(array->shape, needed.getElementType()));
  if (llvm::Error error =
          convertValues(*array, contents->drop_front(array->headerBytes), cast, source, tensor))
    return error;
  return tensor;
}

llvm::Expected<std::string> copyTensor(StringRef source, StringRef stem) {
  auto opened = openSingle(source);
  if (!opened)
    return opened.takeError();
  std::string storage;
  llvm::Expected<StringRef> contents = opened->format == Format::Raw
                                           ? opened->file->getBuffer()
                                           : opened->arrays.front().contents(storage);
  if (!contents)
    return contents.takeError();
  std::string path = stem.str() + (opened->format == Format::Raw ? ".bin" : ".npy");
  if (opened->format == Format::Safetensors) {
    path = stem.str() + ".safetensors";
    storage = safetensorsHeader(opened->arrays.front()) + contents->str();
    *contents = storage;
  }
  if (llvm::Error error = writeFile(path, *contents))
    return error;
  return path;
}

llvm::Error writeTensor(StringRef path, const Tensor &tensor) {
  StoredType type = StoredType::of(tensor.elementType());
  std::string file = npyHeader(type, tensor.shape());
  size_t start = file.size();
  file += llvm::toStringRef(tensor.bytes());
  if (type.kind == 'i' && elementBits(tensor.elementType()) != 8 * type.width)
    for (int64_t position = 0; position < tensor.size(); ++position)
      llvm::StoreIntToMemory(tensor.bits(position).sext(8 * type.width),
                             reinterpret_cast<uint8_t *>(&file[start + (position * type.width)]),
                             type.width);
  return writeFile(path, file);
}

std::optional<Tensor> tensorFromBytes(mlir::RankedTensorType type, llvm::StringRef bytes) {
  if (tensorBytes(type.getShape(), type.getElementType()) != std::ssize(bytes))
    return std::nullopt;
  Tensor tensor(type);
  llvm::copy(bytes, tensor.mutableBytes().begin());
  tensor.clearUnusedBits();
  return tensor;
}

} // namespace lockstep
