#include "compiler/quantize/Interface.h"

#include <charconv>
#include <cmath>

using namespace mlir;

namespace lockstep::quantize {

static constexpr llvm::StringLiteral attributeName = "lockstep.quantization";
static constexpr int64_t format = 1;

static int bitsOf(const Grid &grid) { return llvm::bit_width<uint64_t>(grid.high) + 1; }

/// A scale is text, so that an integer-only program names no float type.
static Attribute toAttribute(Builder &builder, const std::optional<Grid> &grid) {
  if (!grid)
    return builder.getDictionaryAttr({});
  std::array<char, 32> text{};
  char *end = std::to_chars(text.begin(), text.end(), grid->scale).ptr;
  return builder.getDictionaryAttr({{"scale", builder.getStringAttr(std::string(text.data(), end))},
                                    {"zero_point", builder.getI64IntegerAttr(grid->zeroPoint)},
                                    {"bits", builder.getI64IntegerAttr(bitsOf(*grid))}});
}

void Interface::attachTo(ModuleOp module) const {
  Builder builder(module);
  auto list = [&](ArrayRef<std::optional<Grid>> grids) {
    return builder.getArrayAttr(
        llvm::map_to_vector(grids, [&](const auto &grid) { return toAttribute(builder, grid); }));
  };
  module->setAttr(attributeName,
                  builder.getDictionaryAttr({{"format", builder.getI64IntegerAttr(format)},
                                             {"inputs", list(inputs)},
                                             {"outputs", list(outputs)}}));
}

llvm::json::Value Interface::toJson() const {
  auto describe = [](const std::optional<Grid> &grid) -> llvm::json::Value {
    if (!grid)
      return nullptr;
    return llvm::json::Object{
        {"scale", grid->scale}, {"zero_point", grid->zeroPoint}, {"bits", bitsOf(*grid)}};
  };
  return llvm::json::Object{{"inputs", llvm::json::Array(llvm::map_range(inputs, describe))},
                            {"outputs", llvm::json::Array(llvm::map_range(outputs, describe))}};
}

static std::optional<int64_t> integerIn(DictionaryAttr fields, StringRef key) {
  auto number = fields.getAs<IntegerAttr>(key);
  return number ? number.getValue().trySExtValue() : std::nullopt;
}

static bool readGrids(ArrayAttr list, std::vector<std::optional<Grid>> &grids) {
  return list && llvm::all_of(list, [&](Attribute entry) {
           auto fields = dyn_cast<DictionaryAttr>(entry);
           if (!fields || fields.empty()) {
             grids.emplace_back();
             return static_cast<bool>(fields);
           }
           auto text = fields.getAs<StringAttr>("scale");
           std::optional<int64_t> zeroPoint = integerIn(fields, "zero_point");
           int64_t bits = integerIn(fields, "bits").value_or(0);
           double scale = 0;
           if (!text || text.getValue().getAsDouble(scale) || !std::isfinite(scale) || scale <= 0 ||
               !zeroPoint || bits < 2 || bits > 32)
             return false;
           grids.emplace_back(Grid{scale, *zeroPoint, llvm::minIntN(bits), llvm::maxIntN(bits)});
           return true;
         });
}

llvm::Expected<Interface> Interface::of(ModuleOp module) {
  Interface interface;
  if (!module->hasAttr(attributeName))
    return interface;
  auto fields = module->getAttrOfType<DictionaryAttr>(attributeName);
  if (fields && integerIn(fields, "format") == format &&
      readGrids(fields.getAs<ArrayAttr>("inputs"), interface.inputs) &&
      readGrids(fields.getAs<ArrayAttr>("outputs"), interface.outputs))
    return interface;
  return makeProblem(ProblemKind::BadInput,
                     "'" + attributeName + "' is damaged, or of a later format than " +
                         Twine(format) + "; quantize the float program again",
                     module);
}

} // namespace lockstep::quantize
