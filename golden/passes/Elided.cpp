#include "golden/passes/Elided.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace lockstep {

namespace {

/// A constant op or a global, with more than one distinct element.
struct Holder {
  Operation *op = nullptr;
  StringAttr name;
  ElementsAttr value;
  SmallVector<OperationName> users;
};

} // namespace

static std::optional<Holder> asHolder(Operation *op) {
  for (NamedAttribute attribute : op->getAttrs()) {
    auto dense = dyn_cast<DenseElementsAttr>(attribute.getValue());
    if ((dense && !dense.isSplat()) || isa<DenseResourceElementsAttr>(attribute.getValue()))
      return Holder{op, attribute.getName(), cast<ElementsAttr>(attribute.getValue())};
  }
  return std::nullopt;
}

/// In the order of their first uses, which outlasts hoisting and bufferizing.
static SmallVector<Holder> findHolders(ModuleOp module) {
  llvm::MapVector<Operation *, Holder> holders;
  auto add = [&](Operation *op) -> Holder * {
    std::optional<Holder> holder = op ? asHolder(op) : std::nullopt;
    return holder ? &holders.try_emplace(op, *holder).first->second : nullptr;
  };
  SymbolTable symbols(module);
  module.walk<WalkOrder::PreOrder>([&](Operation *user) {
    for (Value operand : user->getOperands()) {
      Operation *maker = operand.getDefiningOp();
      if (!maker || maker->getNumOperands() != 0)
        continue;
      for (NamedAttribute attribute : maker->getAttrs())
        if (auto global = dyn_cast<FlatSymbolRefAttr>(attribute.getValue()))
          maker = symbols.lookup(global.getAttr());
      if (Holder *holder = add(maker))
        holder->users.push_back(user->getName());
    }
  });
  module.walk([&](Operation *op) { add(op); });
  return llvm::to_vector(llvm::make_second_range(holders));
}

static bool lacksData(const Holder &holder) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(holder.value);
  return resource && !resource.getRawHandle().getBlob();
}

static SmallVector<const Holder *> select(ArrayRef<Holder> holders,
                                          function_ref<bool(const Holder &)> matches) {
  return llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(holders, matches)));
}

static const Holder *findMatch(const Holder &lost, ArrayRef<Holder> siblings,
                               ArrayRef<Holder> sources, Restoration &risk) {
  ShapedType type = lost.value.getShapedType();
  auto hasSize = [&](const Holder &other) {
    return other.value.getElementType() == type.getElementType() &&
           other.value.getNumElements() == type.getNumElements();
  };
  auto hasShape = [&](const Holder &other) {
    return hasSize(other) && other.value.getShapedType().getShape() == type.getShape();
  };
  auto hasName = [&](const Holder &other) {
    Attribute name = lost.op->getAttr(SymbolTable::getSymbolAttrName());
    return name && name == other.op->getAttr(SymbolTable::getSymbolAttrName()) && hasSize(other);
  };
  for (auto matches :
       std::array<function_ref<bool(const Holder &)>, 3>{hasName, hasShape, hasSize}) {
    SmallVector<const Holder *> found = select(sources, matches);
    if (found.empty())
      continue;
    if (llvm::all_of(found, [&](const Holder *other) { return other->value == found[0]->value; }))
      return found.front();
    SmallVector<const Holder *> peers = select(siblings, matches);
    if (peers.size() != found.size())
      return nullptr;
    risk = Restoration::ByOrder;
    return found[llvm::find(peers, &lost) - peers.begin()];
  }
  return nullptr;
}

llvm::Expected<Restoration> restoreElided(ModuleOp form, ModuleOp source) {
  SmallVector<Holder> holders = findHolders(form);
  if (llvm::none_of(holders, lacksData))
    return Restoration::None;
  SmallVector<Holder> sources = source ? findHolders(source) : SmallVector<Holder>();
  llvm::erase_if(sources, lacksData);

  Restoration risk = Restoration::ByType;
  for (const Holder &lost : llvm::make_filter_range(holders, lacksData)) {
    ShapedType type = lost.value.getShapedType();
    const Holder *match = findMatch(lost, holders, sources, risk);
    if (!match)
      return makeProblem(
          ProblemKind::Unsupported,
          llvm::formatv("the data of a '{0}' constant is elided, and {1}print the IR without the "
                        "--mlir-elide flags",
                        type,
                        sources.empty() ? "there is no source to take it from; give PROGRAM, or "
                                        : "no one constant of the source matches it; "),
          lost.op);
    if (auto dense = dyn_cast<DenseElementsAttr>(match->value))
      lost.op->setAttr(lost.name, dense.reshape(type));
    else
      lost.op->setAttr(lost.name,
                       DenseResourceElementsAttr::get(
                           type, cast<DenseResourceElementsAttr>(match->value).getRawHandle()));
  }
  return risk;
}

bool useConstantsAlike(ModuleOp before, ModuleOp after) {
  return llvm::equal(findHolders(before), findHolders(after), [](const Holder &a, const Holder &b) {
    return a.value.getType() == b.value.getType() && a.users == b.users;
  });
}

} // namespace lockstep
