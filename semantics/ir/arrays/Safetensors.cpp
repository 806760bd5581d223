// The .safetensors format: the length of a JSON header, the header, and the values.
#include "semantics/ir/Json.h"
#include "semantics/ir/arrays/StoredArray.h"

#include "llvm/Support/Endian.h"

using llvm::APFloat;
using llvm::StringRef;

namespace lockstep {

namespace json = llvm::json;

static constexpr size_t lengthBytes = 8;

static const std::map<StringRef, StoredType> &knownTypes() {
  static const std::map<StringRef, StoredType> types = {
      {"BOOL", StoredType::numpy('b', 1)},
      {"I8", StoredType::numpy('i', 1)},
      {"I16", StoredType::numpy('i', 2)},
      {"I32", StoredType::numpy('i', 4)},
      {"I64", StoredType::numpy('i', 8)},
      {"U8", StoredType::numpy('u', 1)},
      {"U16", StoredType::numpy('u', 2)},
      {"U32", StoredType::numpy('u', 4)},
      {"U64", StoredType::numpy('u', 8)},
      {"F16", StoredType::numpy('f', 2)},
      {"F32", StoredType::numpy('f', 4)},
      {"F64", StoredType::numpy('f', 8)},
      {"BF16", {'f', 2, &APFloat::BFloat(), "bfloat16"}},
      {"F8_E5M2", {'f', 1, &APFloat::Float8E5M2(), "float8_e5m2"}},
      {"F8_E4M3", {'f', 1, &APFloat::Float8E4M3FN(), "float8_e4m3fn"}},
      {"F8_E8M0", {'f', 1, &APFloat::Float8E8M0FNU(), "float8_e8m0fnu"}}};
  return types;
}

llvm::Expected<std::vector<StoredArray>> parseSafetensors(StringRef file, StringRef path) {
  constexpr uint64_t longestHeader = 100'000'000;
  auto refuse = [&](const llvm::Twine &cause) {
    return makeProblem(ProblemKind::BadInput, cause, path);
  };
  uint64_t length = file.size() < lengthBytes ? 1 : llvm::support::endian::read64le(file.data());
  StringRef header = file.substr(lengthBytes, length);
  if (header.size() != length || length > longestHeader)
    return refuse(llvm::formatv("is truncated or damaged: its .safetensors header claims {0} "
                                "bytes, and the file has {1}",
                                length, file.size()));
  std::optional<json::Value> parsed = llvm::expectedToOptional(parseJson(header, path));
  if (!parsed || !parsed->getAsObject())
    return refuse("has a damaged .safetensors header: it needs to be a JSON object");

  StringRef values = file.drop_front(lengthBytes + length);
  std::vector<StoredArray> arrays;
  uint64_t end = 0;
  for (const auto &[key, entry] : *parsed->getAsObject()) {
    StringRef name = key;
    if (name == "__metadata__")
      continue;
    std::string dtype;
    std::vector<int64_t> shape;
    std::vector<uint64_t> span;
    json::Path::Root root;
    json::ObjectMapper fields(entry, root);
    if (!fields || !fields.map("dtype", dtype) || !fields.map("shape", shape) ||
        !fields.map("data_offsets", span) || span.size() != 2 || span[0] > span[1] ||
        llvm::any_of(shape, [](int64_t extent) { return extent < 0; }))
      return refuse("has a damaged .safetensors header: '" + name +
                    "' needs 'dtype', 'shape' and 'data_offsets'");
    end = std::max(end, span[1]);
    StringRef bytes = values.slice(span[0], span[1]);
    arrays.push_back({.name = name.str(),
                      .type = knownTypes().contains(dtype)
                                  ? knownTypes().at(dtype)
                                  : StoredType{.kind = '?', .width = 1, .name = dtype},
                      .shape = {shape.begin(), shape.end()},
                      .valueBytes = bytes.size(),
                      .contents = [bytes](std::string &) { return bytes; }});
  }
  if (end != values.size())
    return refuse(llvm::formatv("is {0}: its header describes {1} bytes of values, found {2}",
                                end > values.size() ? "truncated" : "too long", end,
                                values.size()));
  llvm::sort(arrays, [](const StoredArray &a, const StoredArray &b) { return a.name < b.name; });
  return arrays;
}

static const std::pair<const StringRef, StoredType> *findType(const StoredType &wanted) {
  auto found = llvm::find_if(knownTypes(), [&](const auto &entry) {
    const StoredType &type = entry.second;
    return wanted.semantics ? type.semantics == wanted.semantics : type.name == wanted.name;
  });
  return found == knownTypes().end() ? nullptr : &*found;
}

StoredType safetensorsTypeOf(mlir::Type element) {
  StoredType type = StoredType::of(element);
  if (auto real = llvm::dyn_cast<mlir::FloatType>(element))
    type.semantics = &real.getFloatSemantics();
  return findType(type) ? findType(type)->second : StoredType::numpy('u', type.width);
}

std::string safetensorsHeader(llvm::ArrayRef<StoredArray> arrays) {
  json::Object fields;
  uint64_t at = 0;
  for (const StoredArray &array : arrays) {
    fields[array.name] = json::Object{
        {"dtype", findType(array.type) ? findType(array.type)->first.str() : array.type.name},
        {"shape", json::Array(array.shape)},
        {"data_offsets", {at, at + array.valueBytes}}};
    at += array.valueBytes;
  }
  std::string header = llvm::formatv("{0}", json::Value(std::move(fields)));
  // The values then start on a cache line.
  header.resize(llvm::alignTo(lengthBytes + header.size(), 64) - lengthBytes, ' ');
  std::string length(lengthBytes, '\0');
  llvm::support::endian::write64le(length.data(), header.size());
  return length + header;
}

} // namespace lockstep
