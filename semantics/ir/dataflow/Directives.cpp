#include "semantics/ir/dataflow/Directives.h"

#include "semantics/ir/dataflow/Functions.h"

using namespace mlir;

namespace lockstep::dataflow {

static PragmaOp pragmaOf(Operation *op, StringRef name) {
  for (Operation *user : op->getUsers())
    if (auto pragma = dyn_cast<PragmaOp>(user); pragma && pragma.getName() == name)
      return pragma;
  for (Region &region : op->getRegions())
    for (auto pragma : region.getOps<PragmaOp>())
      if (!pragma.getSubject() && pragma.getName() == name)
        return pragma;
  return nullptr;
}

Attribute directiveOf(Operation *op, StringRef name) {
  if (PragmaOp pragma = pragmaOf(op, name))
    return pragma.getValue().value_or(UnitAttr::get(op->getContext()));
  auto all = op->getAttrOfType<DictionaryAttr>(directivesAttribute);
  return all ? all.get(name) : nullptr;
}

void setDirective(Operation *op, StringRef name, Attribute value) {
  if (PragmaOp pragma = pragmaOf(op, name))
    pragma.erase();
  NamedAttrList all(op->getAttrOfType<DictionaryAttr>(directivesAttribute));
  all.set(name, value);
  op->setAttr(directivesAttribute, all.getDictionary(op->getContext()));
}

static std::optional<Storage> storageNamed(Attribute name) {
  auto text = dyn_cast_if_present<StringAttr>(name);
  const auto *found = llvm::find(storageNames, text ? text.getValue() : "");
  if (found == storageNames.end())
    return std::nullopt;
  return static_cast<Storage>(found - storageNames.begin());
}

std::optional<Storage> storageOf(Operation *op) {
  return storageNamed(directiveOf(op, storageDirective));
}

LogicalResult PragmaOp::verify() {
  auto require = [&](bool holds, StringRef what) -> LogicalResult {
    if (!holds)
      return emitOpError("needs ") << what << " [pragma_c1]";
    return success();
  };
  Attribute value = getValueAttr();
  bool onResult = getSubject() && getSubject().getDefiningOp();
  if (getName() == regionDirective || getName() == unrollDirective)
    return require(!value && !getSubject(), "no value and no subject");
  if (getName() == pipelineDirective) {
    auto interval = dyn_cast_if_present<IntegerAttr>(value);
    return require(interval && interval.getValue().isStrictlyPositive() && !getSubject(),
                   "a positive interval and no subject");
  }
  if (getName() == storageDirective)
    return require(storageNamed(value) && onResult, "lutram, bram or uram, and a declared memory");
  auto factors = dyn_cast_if_present<DenseI64ArrayAttr>(value);
  auto memory = onResult ? dyn_cast<MemRefType>(getSubject().getType()) : nullptr;
  if (getName() == partitionDirective)
    return require(factors && memory && factors.size() == memory.getRank() &&
                       llvm::all_of(factors.asArrayRef(), [](int64_t n) { return n > 0; }),
                   "a declared memref, and a positive factor for each dimension");
  return require(false, "the name dataflow, pipeline, unroll, array_partition or bind_storage");
}

} // namespace lockstep::dataflow
