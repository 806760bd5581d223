#include "semantics/ir/Manifest.h"

#include "semantics/ir/Files.h"
#include "semantics/ir/Json.h"
#include "semantics/ir/Tensor.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/Support/FormatVariadic.h"

namespace lockstep {

namespace json = llvm::json;

static constexpr llvm::StringLiteral fileName = "manifest.json";

// NOLINTBEGIN(misc-use-internal-linkage): LLVM's JSON library finds these by argument lookup.
json::Value toJSON(const ManifestBuffer &buffer) {
  json::Object fields{{"name", asJsonText(buffer.name)}, {"shape", buffer.shape},
                      {"dtype", buffer.dtype},           {"bytes", buffer.bytes},
                      {"layout", buffer.layout},         {"alignment", buffer.alignment}};
  if (buffer.offset)
    fields["offset"] = *buffer.offset;
  return fields;
}

bool fromJSON(const json::Value &value, ManifestBuffer &buffer, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", buffer.name) && fields.map("shape", buffer.shape) &&
         fields.map("dtype", buffer.dtype) && fields.map("bytes", buffer.bytes) &&
         fields.map("layout", buffer.layout) && fields.map("alignment", buffer.alignment) &&
         fields.mapOptional("offset", buffer.offset);
}
// NOLINTEND(misc-use-internal-linkage)

ManifestBuffer ManifestBuffer::of(const llvm::Twine &name, mlir::ShapedType type,
                                  int64_t alignment) {
  return {.name = name.str(),
          .shape = type.getShape().vec(),
          .dtype = llvm::formatv("{0}", type.getElementType()),
          .bytes = type.getNumElements() * elementBytes(type.getElementType()),
          .alignment = alignment};
}

llvm::Expected<mlir::RankedTensorType> ManifestBuffer::type(mlir::MLIRContext *context) const {
  DiagnosticCapture quiet(context);
  mlir::Type element = mlir::parseType(dtype, context);
  if (!element || !element.isIntOrIndexOrFloat() ||
      llvm::any_of(shape, [](int64_t extent) { return extent < 0; }))
    return makeProblem(ProblemKind::BadInput, "'" + name + "' has no valid dtype and shape",
                       fileName);
  return mlir::RankedTensorType::get(shape, element);
}

Manifest Manifest::of(llvm::StringRef target, llvm::StringRef entry, const Signature &signature,
                      int64_t alignment) {
  Manifest manifest{.target = target.str(), .entry = entry.str()};
  for (auto [position, type] : llvm::enumerate(signature.inputs))
    manifest.inputs.push_back(
        ManifestBuffer::of("input_" + llvm::Twine(position), type, alignment));
  for (auto [position, type] : llvm::enumerate(signature.outputs))
    manifest.outputs.push_back(
        ManifestBuffer::of("output_" + llvm::Twine(position), type, alignment));
  return manifest;
}

llvm::Expected<Manifest> Manifest::read(llvm::StringRef folder) {
  std::string path = joinPath(folder, fileName);
  auto value = readJson(path);
  if (!value)
    return value.takeError();

  Manifest manifest;
  int64_t version = 0;
  json::Path::Root root;
  json::ObjectMapper fields(*value, root);
  if (fields && fields.map("format", version) && version != format)
    return makeProblem(
        ProblemKind::BadInput,
        llvm::formatv("has format {0}, and this Lockstep reads format {1}", version, format), path);
  if (version != format || !fields.map("target", manifest.target) ||
      !fields.map("entry", manifest.entry) || !fields.map("inputs", manifest.inputs) ||
      !fields.map("outputs", manifest.outputs) || !fields.map("weights", manifest.weights) ||
      !fields.map("workspace", manifest.workspace))
    return makeProblem(ProblemKind::BadInput, llvm::toString(root.getError()), path);

  manifest.details = std::move(*value->getAsObject());
  for (const char *key : {"format", "target", "entry", "inputs", "outputs", "weights", "workspace"})
    manifest.details.erase(key);
  return manifest;
}

llvm::Error Manifest::write(llvm::StringRef folder) const {
  json::Object fields = details;
  fields["format"] = format;
  fields["target"] = target;
  fields["entry"] = asJsonText(entry);
  fields["inputs"] = inputs;
  fields["outputs"] = outputs;
  fields["weights"] = weights;
  fields["workspace"] = workspace;
  return writeFile(joinPath(folder, fileName),
                   llvm::formatv("{0:2}\n", json::Value(std::move(fields))).str());
}

} // namespace lockstep
