#include "compiler/intrinsics/declarations/Meanings.h"

#include "compiler/Rewriting.h"
#include "compiler/intrinsics/declarations/Attributes.h"
#include "compiler/intrinsics/formulas/Reader.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

namespace lockstep::intrinsics {

/// A tile is held whole, in registers or in a buffer of its own.
static constexpr double mostElements = 1 << 24;

static bool isTileOrScalar(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    double elements = 1;
    for (int64_t extent : tensor.getShape())
      elements *= ShapedType::isDynamic(extent) ? 1 : static_cast<double>(extent);
    if (tensor.getEncoding() || elements == 0 || elements > mostElements)
      return false;
    type = tensor.getElementType();
  }
  return type.isSignlessIntOrIndexOrFloat();
}

llvm::Error checkMeaning(func::FuncOp meaning) {
  if (!meaning.getBody().hasOneBlock() || meaning.getNumResults() != 1)
    return badDeclaration(meaning, "is a meaning, so it needs a body of one block, and one result");
  for (Type type : llvm::concat<const Type>(meaning.getArgumentTypes(), meaning.getResultTypes()))
    if (!isTileOrScalar(type))
      return badDeclaration(
          meaning,
          formatv("has the type {0}; a meaning takes and gives scalars, and tensors of 1 to "
                  "2^24 signless integers or floats. Vectors and memrefs belong in its "
                  "implementation",
                  type));
  if (Operation *op = findOp(meaning, [&](Operation *inner) {
        return inner != meaning && inner->getNumRegions() == 0 && !isMemoryEffectFree(inner);
      }))
    return makeProblem(
        ProblemKind::BadInput,
        formatv("the meaning '{0}' cannot hold '{1}'; it must compute its result from "
                "its arguments and do nothing else",
                meaning.getName(), op->getName()),
        describeLocation(op->getLoc()));
  return llvm::Error::success();
}

bool Declaration::isParameter(unsigned operand) const {
  Value argument = func::FuncOp(generalized).getArgument(operand);
  return llvm::any_of(formula.variables, [&](const Variable &variable) {
    return variable.kind == Variable::Outside && variable.value == argument;
  });
}

TypedAttr resetValue(const Declaration &reset) {
  Formula formula;
  bool isRead = Reader(formula, /*isMeaning=*/true)
                    .readMeaning(reset.generalized, DenseMap<Value, func::FuncOp>())
                    .empty();
  return isRead && !formula.start && formula.step->kind == Term::Constant ? formula.step->constant
                                                                          : nullptr;
}

static Linear flatIndex(ArrayRef<Linear> indices, ArrayRef<int64_t> shape) {
  Linear flat;
  for (auto [index, extent] : llvm::zip(indices, shape))
    flat = flat * extent + index;
  return flat;
}

static llvm::Error findAccumulator(Declaration &declaration) {
  const Formula &formula = declaration.formula;
  if (!formula.start || formula.start->kind == Term::Constant)
    return llvm::Error::success();
  const Term &start = *formula.start;
  SmallVector<int64_t> extents;
  for (const Linear &index : formula.position)
    extents.push_back(formula.rangeOf(index).high + 1);
  for (const Input &input : declaration.inputs) {
    if (start.kind != Term::Read || start.source != input.value || start.constant ||
        declaration.operands[input.operand].load ||
        input.value.getType() != declaration.resultType())
      continue;
    auto type = dyn_cast<ShapedType>(input.value.getType());
    bool isReadAgain = false;
    forEachTerm(formula.step,
                [&](const TermRef &term) { isReadAgain |= term->source == input.value; });
    if (!isReadAgain && (!type || flatIndex(start.indices, type.getShape()) ==
                                      flatIndex(formula.position, extents)))
      declaration.accumulator = input.operand;
  }
  if (declaration.accumulator)
    return llvm::Error::success();
  return badDeclaration(
      declaration.meaning,
      "must start its reduction from a constant, or from the same element of an "
      "argument that has the result's type and no load, and is used nowhere else");
}

static llvm::Error checkHelpers(const Declaration &declaration) {
  bool hasLoad = llvm::any_of(declaration.operands, [](const Operand &own) { return own.load; });
  if (declaration.isHelper && (hasLoad || declaration.reset || declaration.formula.start))
    return badDeclaration(declaration.meaning, "is a load or a reset, so it can have neither a "
                                               "reduction, nor a load or a reset of its own");
  const Declaration *reset = declaration.reset;
  if (reset && (!reset->operands.empty() || reset->resultType() != declaration.resultType() ||
                !resetValue(*reset)))
    return badDeclaration(reset->meaning,
                          formatv("is the reset of '{0}', so it must take nothing and give a {1} "
                                  "that holds one constant",
                                  declaration.name, declaration.resultType()));
  return llvm::Error::success();
}

llvm::Error readFormula(Declaration &declaration) {
  DenseMap<Value, func::FuncOp> loads;
  for (auto [position, operand] : llvm::enumerate(declaration.operands)) {
    BlockArgument argument = declaration.generalized.getArgument(position);
    if (!operand.load) {
      declaration.inputs.push_back({argument, argument.getArgNumber(), &operand});
      continue;
    }
    // Two operands may share a load, but not its arguments.
    auto own = cast<func::FuncOp>(operand.load->generalized->clone());
    SymbolTable(declaration.generalized->getParentOp()).insert(own);
    loads[argument] = own;
    for (auto [value, demands] : llvm::zip(own.getArguments(), operand.load->operands))
      declaration.inputs.push_back({value, argument.getArgNumber(), &demands});
  }
  std::string obstacle =
      Reader(declaration.formula, /*isMeaning=*/true).readMeaning(declaration.generalized, loads);
  if (!obstacle.empty())
    return badDeclaration(declaration.meaning,
                          "cannot be matched, since its meaning has " + obstacle +
                              "; write it with linalg ops, pads, slices and tensor.extract at sums "
                              "of loop indices and parameters");
  if (llvm::Error error = checkHelpers(declaration))
    return error;
  return findAccumulator(declaration);
}

} // namespace lockstep::intrinsics
