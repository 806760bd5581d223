#include "semantics/ir/Resources.h"

#include "mlir/IR/Builders.h"

namespace lockstep {

void Resources::raiseTo(const Resources &other) {
  for (const ResourceKind &kind : resourceKinds)
    this->*kind.amount = std::max(this->*kind.amount, other.*kind.amount);
}

Resources Resources::of(mlir::DictionaryAttr amounts) {
  Resources resources;
  for (const ResourceKind &kind : resourceKinds)
    if (auto amount = amounts ? amounts.getAs<mlir::IntegerAttr>(kind.key) : nullptr)
      resources.*kind.amount = amount.getValue().getSExtValue();
  return resources;
}

mlir::DictionaryAttr Resources::toAttribute(mlir::MLIRContext *context) const {
  mlir::Builder builder(context);
  mlir::NamedAttrList amounts;
  for (const ResourceKind &kind : resourceKinds)
    amounts.append(kind.key, builder.getI64IntegerAttr(this->*kind.amount));
  return amounts.getDictionary(context);
}

llvm::json::Object Resources::toJson() const {
  llvm::json::Object fields;
  for (const ResourceKind &kind : resourceKinds)
    fields[kind.key] = this->*kind.amount;
  return fields;
}

} // namespace lockstep
