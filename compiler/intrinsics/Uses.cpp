#include "compiler/intrinsics/Uses.h"

#include "compiler/intrinsics/Records.h"

using namespace mlir;

namespace lockstep::intrinsics {

static constexpr StringLiteral usesAttribute = "lockstep.intrinsic_uses";
static constexpr StringLiteral refusalsAttribute = "lockstep.intrinsic_refusals";

static constexpr std::array<std::pair<StringLiteral, std::string Use::*>, 4> texts = {
    {{"name", &Use::name},
     {"location", &Use::location},
     {"layer", &Use::layer},
     {"fit", &Use::fit}}};

std::vector<Use> usesOf(ModuleOp module) {
  std::vector<Use> uses;
  for (auto record : recordsOf<DictionaryAttr>(module, usesAttribute)) {
    Use &use = uses.emplace_back();
    for (auto [key, member] : texts)
      if (auto text = record.getAs<StringAttr>(key))
        use.*member = text.str();
    if (auto calls = record.getAs<IntegerAttr>("calls"))
      use.calls = calls.getValue().trySExtValue().value_or(0);
    use.isBuiltIn = record.contains("built_in");
  }
  return uses;
}

void recordUse(ModuleOp module, const Use &use) {
  Builder builder(module);
  NamedAttrList record;
  for (auto [key, member] : texts)
    if (!(use.*member).empty())
      record.set(key, builder.getStringAttr(use.*member));
  record.set("calls", builder.getI64IntegerAttr(use.calls));
  if (use.isBuiltIn)
    record.set("built_in", builder.getUnitAttr());
  addRecord(module, usesAttribute, record.getDictionary(module.getContext()));
}

std::vector<std::string> refusalsOf(ModuleOp module) {
  std::vector<std::string> refusals;
  for (auto text : recordsOf<StringAttr>(module, refusalsAttribute))
    refusals.push_back(text.str());
  return refusals;
}

void recordRefusals(ModuleOp module, ArrayRef<std::string> refusals) {
  for (const std::string &text : refusals)
    addRecord(module, refusalsAttribute, StringAttr::get(module.getContext(), text));
}

} // namespace lockstep::intrinsics
