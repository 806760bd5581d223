#include "compiler/hardware/instructions/Instruction.h"

#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"

using namespace mlir;
using lockstep::dataflow::LinearForm;

namespace lockstep::hardware {

static SmallVector<int64_t> numbersOf(DictionaryAttr fields, StringRef name) {
  auto list = fields.getAs<DenseI64ArrayAttr>(name);
  return SmallVector<int64_t>(list ? list.asArrayRef() : ArrayRef<int64_t>());
}

static std::optional<int64_t> numberOf(DictionaryAttr fields, StringRef name) {
  auto number = fields.getAs<IntegerAttr>(name);
  return number ? number.getValue().trySExtValue() : std::nullopt;
}

static bool isModestTile(ArrayRef<int64_t> tile) {
  int64_t room = Instruction::mostIterations;
  for (int64_t size : tile)
    room = size < 1 ? 0 : room / size;
  return room > 0;
}

static bool readPorts(DictionaryAttr fields, Instruction &instruction) {
  SmallVector<int64_t> sizes = numbersOf(fields, "elements");
  auto map = fields.getAs<AffineMapAttr>("ports");
  if (!map || sizes.empty() || map.getValue().getNumResults() != sizes.size() ||
      map.getValue().getNumDims() != instruction.tile.size())
    return false;
  for (auto [size, element] : llvm::zip(sizes, map.getValue().getResults())) {
    auto form = LinearForm::of(element, instruction.tile.size());
    if (!form || size > Instruction::mostElements)
      return false;
    if (auto [low, high] = dataflow::valueRange(element, instruction.tile); low < 0 || high >= size)
      return false;
    instruction.ports.push_back({size, *form});
  }
  return true;
}

std::optional<Instruction> Instruction::of(linalg::GenericOp generic) {
  auto fields = generic->getAttrOfType<DictionaryAttr>(instructionAttribute);
  if (!fields)
    return std::nullopt;
  Instruction read{.tile = numbersOf(fields, "tile"),
                   .steps = numbersOf(fields, "steps"),
                   .accumulator = numberOf(fields, "accumulator"),
                   .start = fields.getAs<TypedAttr>("start"),
                   .fold = fields.getAs<StringAttr>("fold"),
                   .module = fields.getAs<StringAttr>("module"),
                   .digest = fields.getAs<StringAttr>("digest"),
                   .latency = numberOf(fields, "latency").value_or(0),
                   .cost = Resources::of(fields.getAs<DictionaryAttr>("cost"))};
  if (generic.getNumDpsInits() != 1 || read.tile.size() != generic.getNumLoops() ||
      !isModestTile(read.tile) || !readPorts(fields, read) || read.latency < 0 ||
      !Resources().fitsIn(read.cost))
    return std::nullopt;
  int64_t operands = std::ssize(read.ports) - 1;
  if (read.accumulator && (*read.accumulator < 0 || *read.accumulator >= operands))
    return std::nullopt;
  if (operands - (read.accumulator ? 1 : 0) > generic.getNumDpsInputs())
    return std::nullopt;
  return read;
}

void Instruction::attachTo(linalg::GenericOp generic) const {
  Builder builder(generic.getContext());
  SmallVector<int64_t> sizes;
  SmallVector<AffineExpr> elements;
  for (const Port &port : ports) {
    sizes.push_back(port.elements);
    AffineExpr element = builder.getAffineConstantExpr(port.element.constant);
    for (auto [loop, factor] : llvm::enumerate(port.element.coefficients))
      element = element + builder.getAffineDimExpr(loop) * factor;
    elements.push_back(element);
  }
  NamedAttrList fields;
  auto add = [&](StringRef name, Attribute value) {
    if (value)
      fields.set(name, value);
  };
  add("tile", builder.getDenseI64ArrayAttr(tile));
  add("steps", builder.getDenseI64ArrayAttr(steps));
  add("elements", builder.getDenseI64ArrayAttr(sizes));
  add("ports", AffineMapAttr::get(AffineMap::get(tile.size(), 0, elements, builder.getContext())));
  add("accumulator", accumulator ? builder.getI64IntegerAttr(*accumulator) : nullptr);
  add("start", start);
  add("fold", fold);
  if (module) {
    add("module", module);
    add("digest", digest);
    add("latency", builder.getI64IntegerAttr(latency));
    add("cost", cost.toAttribute(builder.getContext()));
  }
  generic->setAttr(instructionAttribute, fields.getDictionary(builder.getContext()));
}

int64_t Instruction::stepCount() const {
  int64_t count = 1;
  for (int64_t loop : steps)
    count *= tile[loop];
  return count;
}

OpOperand &Instruction::operandOf(linalg::GenericOp generic, int64_t port) const {
  if (port == accumulator || port + 1 == std::ssize(ports))
    return *generic.getDpsInitOperand(0);
  return generic->getOpOperand(port - (accumulator && port > *accumulator ? 1 : 0));
}

static bool suits(const Instruction &instruction, linalg::GenericOp generic) {
  Nest nest(generic);
  for (auto [extent, size] : llvm::zip(nest.extents(), instruction.tile))
    if (extent % size != 0)
      return false;
  for (AffineMap map : nest.maps())
    for (AffineExpr position : map.getResults())
      if (!movesForward(position, map.getNumDims()))
        return false;
  SmallVector<int64_t> reduced;
  for (unsigned loop : nest.reductionLoops())
    if (instruction.tile[loop] > 1)
      reduced.push_back(loop);
  BlockArgument output = generic.getRegionOutputArgs().front();
  bool hasStart = instruction.start && instruction.start.getType() == output.getType();
  bool isWhole = llvm::all_of(nest.reductionLoops(), [&](unsigned loop) {
    return instruction.tile[loop] == nest.extents()[loop];
  });
  auto fold = instruction.fold ? RegisteredOperationName::lookup(instruction.fold.getValue(),
                                                                 generic.getContext())
                               : std::nullopt;
  if (instruction.fold && (!fold || !fold->hasTrait<OpTrait::SameOperandsAndResultType>()))
    return false;
  return std::ranges::is_permutation(reduced, instruction.steps) &&
         (instruction.accumulator ? !instruction.start && !fold
                                  : (hasStart || output.use_empty()) && (fold || isWhole));
}

LogicalResult verifyInstruction(linalg::GenericOp generic) {
  if (!generic->hasAttr(instructionAttribute))
    return success();
  if (std::optional<Instruction> read = Instruction::of(generic); read && suits(*read, generic))
    return success();
  return generic.emitError() << "'" << instructionAttribute
                             << "' does not suit this op; map the source program again";
}

bool runsOnModule(linalg::GenericOp generic) {
  std::optional<Instruction> instruction = Instruction::of(generic);
  return instruction && instruction->module;
}

Resources costOf(dataflow::InstructionOp call) {
  return Resources::of(call.getCost()) * static_cast<int64_t>(call.getCopies());
}

} // namespace lockstep::hardware
