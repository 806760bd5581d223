#include "semantics/ir/Weights.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/arrays/StoredArray.h"

#include "llvm/Support/Endian.h"

#include <mutex>
#include <set>

using namespace mlir;

namespace lockstep {

namespace {

/// MLIR's blobs have no room for a mark, so the entries that are weights are listed here.
class Registry {
public:
  /// Never destroyed: a context may outlive the statics.
  static Registry &get() {
    static auto *registry = new Registry();
    return *registry;
  }
  /// `owner` keeps `data` alive.
  void add(DenseResourceElementsHandle handle, StringRef data, size_t alignment,
           std::shared_ptr<const void> owner) {
    const void *entry = handle.getResource();
    auto forget = [this, entry, owner = std::move(owner)](void *, size_t, size_t) {
      std::scoped_lock lock(mutex);
      entries.erase(entry);
    };
    handle.getResource()->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
        {data.data(), data.size()}, alignment, std::move(forget)));
    std::scoped_lock lock(mutex);
    entries[entry] = data.data();
  }
  bool holds(DenseResourceElementsHandle handle) {
    std::scoped_lock lock(mutex);
    auto found = entries.find(handle.getResource());
    return found != entries.end() && found->second == handle.getBlob()->getData().data();
  }

private:
  std::mutex mutex;
  llvm::DenseMap<const void *, const char *> entries;
};

struct WeightsFile {
  std::shared_ptr<llvm::MemoryBuffer> contents;
  std::map<std::string, StoredArray, std::less<>> arrays;

  static llvm::Expected<WeightsFile> open(StringRef path) {
    auto file = mapFile(path);
    auto parsed = file ? parseSafetensors((*file)->getBuffer(), path) : file.takeError();
    if (!parsed)
      return parsed.takeError();
    WeightsFile opened{std::move(*file)};
    for (StoredArray &array : *parsed)
      opened.arrays.emplace(array.name, array);
    return opened;
  }
};

} // namespace

/// Of an array that is not packed, and so needs no storage of its own.
static StringRef valuesOf(const StoredArray &array) {
  std::string unused;
  return llvm::cantFail(array.contents(unused));
}

std::string weightsBeside(StringRef program) {
  return joinPath(llvm::sys::path::parent_path(program), weightsFileName);
}

bool isWeight(DenseResourceElementsHandle handle) { return Registry::get().holds(handle); }

bool isWeight(Attribute attribute) {
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(attribute);
  return resource && isWeight(resource.getRawHandle());
}

ArrayRef<char> dataOf(DenseResourceElementsAttr resource) {
  AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  return blob ? blob->getData() : ArrayRef<char>();
}

static void forEachResource(Operation *root,
                            function_ref<void(Operation *, DenseResourceElementsAttr)> visit) {
  root->walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrs())
      attribute.getValue().walk([&](DenseResourceElementsAttr resource) { visit(op, resource); });
  });
}

SmallVector<DenseResourceElementsAttr> resourcesOf(Operation *root) {
  SmallVector<DenseResourceElementsAttr> resources;
  DenseSet<const void *> seen;
  forEachResource(root, [&](Operation *, DenseResourceElementsAttr resource) {
    if (seen.insert(resource.getRawHandle().getResource()).second)
      resources.push_back(resource);
  });
  return resources;
}

SmallVector<DenseResourceElementsAttr> weightsOf(Operation *root) {
  return llvm::filter_to_vector(resourcesOf(root), [](Attribute each) { return isWeight(each); });
}

/// Whether one shape only splits dimensions of the other. A transposed shape does not.
static bool isRegrouping(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  auto cutsOf = [](ArrayRef<int64_t> shape) {
    std::set<uint64_t> cuts = {1};
    uint64_t product = 1;
    for (int64_t extent : shape)
      cuts.insert(product = llvm::SaturatingMultiply<uint64_t>(product, extent));
    return std::pair(cuts, product);
  };
  auto [left, leftCount] = cutsOf(a);
  auto [right, rightCount] = cutsOf(b);
  return leftCount == rightCount &&
         (std::ranges::includes(left, right) || std::ranges::includes(right, left));
}

static bool holdsElements(const StoredType &stored, Type element, Operation *user) {
  if (!element.isIntOrIndexOrFloat() || stored.kind == '?' || stored.width != elementBytes(element))
    return false;
  if (isa<FloatType>(element))
    return stored.name == safetensorsTypeOf(element).name;
  // Lowered code moves floats that LLVM cannot as integers.
  return !stored.semantics || isa_and_nonnull<LLVM::LLVMDialect>(user->getDialect());
}

static std::string objectionTo(const StoredArray &array, ShapedType type, Operation *user) {
  if (!type.hasStaticShape() || !holdsElements(array.type, type.getElementType(), user) ||
      !isRegrouping(array.shape, type.getShape()))
    return llvm::formatv("is {0} of shape {1}, and the program needs {2}", array.type.name,
                         numpyShape(array.shape), type);
  uint64_t bytes = llvm::SaturatingMultiply<uint64_t>(type.getNumElements(), array.type.width);
  if (bytes != array.valueBytes)
    return llvm::formatv("has {0} bytes, and {1} needs {2}", array.valueBytes, type, bytes);
  return {};
}

llvm::Error attachWeights(ModuleOp module, StringRef path, bool areRenamed) {
  SmallVector<std::pair<Operation *, DenseResourceElementsAttr>> uses;
  auto nameOf = [&](DenseResourceElementsAttr resource) {
    StringRef key = resource.getRawHandle().getKey();
    return areRenamed ? key.rsplit('_').first : key;
  };
  forEachResource(module, [&](Operation *op, DenseResourceElementsAttr resource) {
    if (!resource.getRawHandle().getBlob() && nameOf(resource) != "__elided__")
      uses.emplace_back(op, resource);
  });
  if (uses.empty())
    return llvm::Error::success();
  auto file = WeightsFile::open(path);
  if (!file)
    return file.takeError();

  for (auto [op, resource] : uses) {
    auto found = file->arrays.find(nameOf(resource));
    std::string objection = found == file->arrays.end()
                                ? "is missing"
                                : objectionTo(found->second, resource.getType(), op);
    if (!objection.empty())
      return makeProblem(ProblemKind::BadInput,
                         "the weight '" + nameOf(resource) + "' in " + path + " " + objection, op);
    if (resource.getRawHandle().getBlob())
      continue;
    StringRef values = valuesOf(found->second);
    std::shared_ptr<llvm::MemoryBuffer> owner = file->contents;
    int64_t width = found->second.type.width;
    // The format does not promise that an array is aligned.
    if (!llvm::isAddrAligned(llvm::Align(width), values.data())) {
      owner = llvm::MemoryBuffer::getMemBufferCopy(values);
      values = owner->getBuffer();
    }
    Registry::get().add(resource.getRawHandle(), values, width, owner);
  }
  return llvm::Error::success();
}

DenseResourceElementsAttr createWeight(StringRef name, Tensor value) {
  auto owner = std::make_shared<Tensor>(std::move(value));
  return createWeight(name, owner->type(), llvm::toStringRef(owner->bytes()), owner);
}

DenseResourceElementsAttr createWeight(StringRef name, ShapedType type, StringRef data,
                                       std::shared_ptr<const void> owner) {
  DenseResourceElementsHandle handle =
      DenseResourceElementsHandle::getManagerInterface(type.getContext()).insert(name);
  Registry::get().add(handle, data, elementBytes(type.getElementType()), std::move(owner));
  return DenseResourceElementsAttr::get(type, handle);
}

void printWithoutWeights(ModuleOp module, raw_ostream &os, OpPrintingFlags flags) {
  SmallVector<DenseResourceElementsAttr> others = resourcesOf(module);
  if (llvm::none_of(others, [](Attribute each) { return isWeight(each); }))
    return module.print(os, flags);
  llvm::erase_if(others, [](DenseResourceElementsAttr each) {
    return isWeight(each) || !each.getRawHandle().getBlob();
  });

  // MLIR leaves out the data of all resources or of none, so the others' is written here.
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, flags.elideLargeResourceString(0));
  StringRef body = StringRef(text).rtrim();
  if (body.ends_with("#-}"))
    body = body.take_front(body.rfind("{-#")).rtrim();
  os << body << '\n';
  if (others.empty())
    return;
  os << "\n{-#\n  dialect_resources: {\n    builtin: {\n";
  llvm::interleave(
      others, os,
      [&](DenseResourceElementsAttr resource) {
        std::array<uint8_t, 4> alignment{};
        llvm::support::endian::write32le(alignment.data(),
                                         resource.getRawHandle().getBlob()->getDataAlignment());
        os << "      \"";
        llvm::printEscapedString(resource.getRawHandle().getKey(), os);
        os << "\": \"0x" << llvm::toHex(alignment)
           << llvm::toHex(llvm::toStringRef(dataOf(resource))) << '"';
      },
      ",\n");
  os << "\n    }\n  }\n#-}\n";
}

llvm::Error saveWeights(ModuleOp module, StringRef path) {
  SmallVector<DenseResourceElementsAttr> weights = weightsOf(module);
  if (weights.empty())
    return llvm::Error::success();
  WeightsFile file;
  if (llvm::sys::fs::exists(path))
    if (llvm::Error error = WeightsFile::open(path).moveInto(file))
      return error;

  bool isChanged = false;
  for (DenseResourceElementsAttr weight : weights) {
    StringRef values = llvm::toStringRef(dataOf(weight));
    std::string name = weight.getRawHandle().getKey().str();
    if (auto old = file.arrays.find(name);
        old != file.arrays.end() && isRegrouping(old->second.shape, weight.getType().getShape()) &&
        valuesOf(old->second) == values)
      continue;
    isChanged = true;
    file.arrays[name] = {.name = name,
                         .type = safetensorsTypeOf(weight.getElementType()),
                         .shape = llvm::to_vector(weight.getType().getShape()),
                         .valueBytes = values.size(),
                         .contents = [values](std::string &) { return values; }};
  }
  if (!isChanged)
    return llvm::Error::success();

  // The widest first, so that each is aligned with no gap, which the format forbids.
  auto arrays = llvm::to_vector_of<StoredArray, 0>(llvm::make_second_range(file.arrays));
  llvm::sort(arrays, [](const StoredArray &a, const StoredArray &b) {
    return std::tie(b.type.width, a.name) < std::tie(a.type.width, b.name);
  });
  return writeFile(path, [&](raw_ostream &os) {
    os << safetensorsHeader(arrays);
    for (const StoredArray &array : arrays)
      os << valuesOf(array);
  });
}

} // namespace lockstep
