#include "compiler/intrinsics/calls/CallShapes.h"

#include "compiler/intrinsics/Records.h"

using namespace mlir;

namespace lockstep::intrinsics {

/// A list of `[name, argument...]`. An argument is its type, or `[type, array<i64: low, high>]`.
static constexpr StringLiteral shapesAttribute = "lockstep.intrinsic_calls";

std::vector<CallShape> callShapesOf(ModuleOp module, StringRef name) {
  std::vector<CallShape> shapes;
  for (auto record : recordsOf<ArrayAttr>(module, shapesAttribute)) {
    if (record.empty() || record[0] != StringAttr::get(module.getContext(), name))
      continue;
    CallShape shape;
    for (Attribute argument : record.getValue().drop_front()) {
      auto pair = dyn_cast<ArrayAttr>(argument);
      bool isPair = pair && pair.size() == 2;
      auto type = dyn_cast<TypeAttr>(isPair ? pair[0] : argument);
      auto ends = isPair ? dyn_cast<DenseI64ArrayAttr>(pair[1]) : nullptr;
      if (!type)
        break;
      shape.types.push_back(type.getValue());
      shape.ranges.push_back(ends && ends.size() == 2 ? std::optional(Interval{ends[0], ends[1]})
                                                      : std::nullopt);
    }
    if (shape.types.size() + 1 == record.size())
      shapes.push_back(std::move(shape));
  }
  return shapes;
}

void recordCallShape(ModuleOp module, StringRef name, const CallShape &shape) {
  Builder builder(module);
  SmallVector<Attribute> entries = {builder.getStringAttr(name)};
  for (auto [type, range] : llvm::zip(shape.types, shape.ranges)) {
    entries.push_back(TypeAttr::get(type));
    if (range)
      entries.back() = builder.getArrayAttr(
          {entries.back(), builder.getDenseI64ArrayAttr({range->low, range->high})});
  }
  ArrayAttr record = builder.getArrayAttr(entries);
  if (!llvm::is_contained(recordsOf<ArrayAttr>(module, shapesAttribute), record))
    addRecord(module, shapesAttribute, record);
}

} // namespace lockstep::intrinsics
