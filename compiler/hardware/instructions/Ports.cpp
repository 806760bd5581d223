#include "compiler/hardware/instructions/Ports.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace lockstep::intrinsics;

namespace lockstep::hardware {

namespace {

/// An operand or the result, as the meaning and the op each reach it.
struct Access {
  const Binding *binding = nullptr;
  int64_t elements = 1;
  Linear element; ///< Row-major, in the meaning's loops.
  bool isRead = false;
};

} // namespace

static void forEachTermOf(const Formula &formula, function_ref<void(const TermRef &)> visit) {
  if (formula.start)
    forEachTerm(formula.start, visit);
  forEachTerm(formula.step, visit);
}

static ArrayRef<int64_t> shapeOf(Type type) {
  auto shaped = dyn_cast_if_present<ShapedType>(type);
  return shaped ? shaped.getShape() : ArrayRef<int64_t>();
}

static Linear rowMajor(ArrayRef<Linear> indices, ArrayRef<int64_t> shape) {
  Linear position;
  for (auto [index, stride] : llvm::zip(indices, computeStrides(shape)))
    position = position + index * stride;
  return position;
}

/// The operands, then the result.
static SmallVector<Access> accessesOf(const Match &match) {
  const Formula &meaning = match.declaration->formula;
  SmallVector<Access> all;
  for (auto [input, binding] : llvm::zip(match.declaration->inputs, match.inputs)) {
    ArrayRef<int64_t> shape = shapeOf(binding.type ? binding.type : input.value.getType());
    Access &access = all.emplace_back(Access{&binding, computeProduct(shape)});
    forEachTermOf(meaning, [&](const TermRef &term) {
      if (term->kind == Term::Read && term->source == input.value)
        std::tie(access.element, access.isRead) = std::pair(rowMajor(term->indices, shape), true);
    });
  }
  // The result may be a collapsed form of what the meaning's loops count.
  auto shape = llvm::map_to_vector(
      meaning.position, [&](const Linear &index) { return meaning.rangeOf(index).high + 1; });
  all.push_back({&match.result, computeProduct(shape), rowMajor(meaning.position, shape), true});
  return all;
}

/// How far an element of the operand lies from its first, along one dimension of the source.
static int64_t offsetOf(const Binding &binding, int64_t element, size_t dimension) {
  int64_t offset = 0;
  for (const Axis &axis : llvm::reverse(binding.axes)) {
    offset += element % axis.size * axis.steps[dimension];
    element /= axis.size;
  }
  return offset;
}

/// Whether a step of the meaning's loop `own` moves as far in the source as one of the op's `loop`.
static bool movesAlike(const Access &access, unsigned own, unsigned loop) {
  const Binding &binding = *access.binding;
  int64_t first = access.element.constant;
  return !access.isRead || binding.isAccumulator ||
         llvm::all_of(llvm::seq(binding.indices.size()), [&](size_t dimension) {
           return offsetOf(binding, first + access.element.factorOf(own), dimension) -
                      offsetOf(binding, first, dimension) ==
                  binding.indices[dimension].factorOf(loop);
         });
}

/// For each of the meaning's loops, the op's. A loop over the result may have none: then only its
/// first iteration counts. Empty if the tile's loops are not the meaning's.
static std::optional<std::map<unsigned, unsigned>> pairLoops(const Match &match) {
  SmallVector<Access> accesses = accessesOf(match);
  auto unpaired = llvm::filter_to_vector(llvm::seq<unsigned>(match.tile.size()),
                                         [&](unsigned loop) { return match.tile[loop] > 1; });
  std::map<unsigned, unsigned> pairs;
  for (auto [number, variable] : llvm::enumerate(match.declaration->formula.variables)) {
    auto own = static_cast<unsigned>(number);
    auto *found = llvm::find_if(unpaired, [&](unsigned loop) {
      return match.formula.variables[loop].kind == variable.kind &&
             match.tile[loop] == variable.extent() &&
             llvm::all_of(accesses, [&](const Access &one) { return movesAlike(one, own, loop); });
    });
    if (found != unpaired.end()) {
      pairs[own] = *found;
      unpaired.erase(found);
    } else if (variable.kind == Variable::Reduction) {
      return std::nullopt;
    }
  }
  return unpaired.empty() ? std::optional(pairs) : std::nullopt;
}

static std::string obstacleInMeaning(const Declaration &declaration) {
  for (auto [number, operand] : llvm::enumerate(declaration.operands)) {
    if (declaration.isParameter(number))
      return llvm::formatv("operand {0} is a parameter of its indices, and hardware's wires are "
                           "fixed; declare it with constant indices",
                           number);
    if (operand.load)
      return "hardware streams its operands, and calls no load; drop 'lockstep.load'";
  }
  std::string obstacle;
  DenseMap<Value, const Term *> reads;
  forEachTermOf(declaration.formula, [&](const TermRef &term) {
    if (term->kind == Term::Index)
      obstacle = "its meaning computes with indices, which hardware does not give it; pass them as "
                 "an operand";
    if (term->kind != Term::Read)
      return;
    if (term->constant)
      obstacle = "its meaning pads, and hardware's wires are fixed; pad in the program instead";
    if (reads.try_emplace(term->source, term.get()).first->second->indices != term->indices)
      obstacle = "its meaning reads an operand at two places; give each an operand of its own";
    for (const Linear &index : term->indices)
      for (auto [variable, factor] : index.factors)
        if (!declaration.formula.variables[variable].isLoop())
          obstacle = "its meaning reads by a dynamic size; give its operands static shapes";
  });
  return obstacle;
}

/// The input that takes what the previous call left.
static std::optional<int64_t> accumulatorOf(const Match &match) {
  auto found = llvm::find_if(match.inputs, [](const Binding &one) { return one.isAccumulator; });
  return found == match.inputs.end() ? std::nullopt : std::optional(found - match.inputs.begin());
}

static bool startsPlainly(const Match &match) {
  const TermRef &start = match.declaration->formula.start;
  std::optional<int64_t> accumulator = accumulatorOf(match);
  if (!start)
    return !match.addsPartials;
  if (!accumulator)
    return start->kind == Term::Constant;
  Value operand = match.declaration->inputs[*accumulator].value;
  bool isReadAgain = false;
  forEachTerm(match.declaration->formula.step,
              [&](const TermRef &term) { isReadAgain |= term->source == operand; });
  return start->source == operand && !isReadAgain;
}

std::string obstacleInHardware(const Match &match) {
  linalg::GenericOp op = match.op;
  if (dataflow::isHostFunction(op->getParentOfType<func::FuncOp>()))
    return "the op runs on the host; move it out of the loop that depends on data";
  if (!isa<func::FuncOp>(op->getParentOp()) || !op.hasPureTensorSemantics())
    return "hardware maps only whole ops on tensors; move it out of the loop or the task";
  if (op->hasAttr(instructionAttribute))
    return "the op has an intrinsic already";
  if (std::string obstacle = obstacleInMeaning(*match.declaration); !obstacle.empty())
    return obstacle;
  for (const Binding &binding : match.inputs)
    for (const Linear &index : binding.indices)
      if (!index.isConstant() && index.factors.rbegin()->first >= match.tile.size())
        return "an operand is read at an offset that is not constant; use a CPU path";
  if (!startsPlainly(match))
    return "hardware starts a reduction from a constant or from the accumulator alone; declare it "
           "so";
  if (computeProduct(match.tile) > Instruction::mostIterations ||
      llvm::any_of(accessesOf(match),
                   [](const Access &one) { return one.elements > Instruction::mostElements; }))
    return llvm::formatv(
        "hardware takes {0} iterations in a call and {1} elements in an operand at "
        "most; declare a smaller tile",
        Instruction::mostIterations, Instruction::mostElements);
  if (!pairLoops(match))
    return "hardware needs a loop of the op for each one that the meaning reduces; reshape the op";
  return {};
}

Instruction instructionOf(const Match &match) {
  const Declaration &declaration = *match.declaration;
  const Formula &meaning = declaration.formula;
  Builder builder(linalg::GenericOp(match.op).getContext());
  std::map<unsigned, unsigned> pairs = pairLoops(match).value_or(std::map<unsigned, unsigned>());
  Instruction instruction{.tile = match.tile, .accumulator = accumulatorOf(match)};
  for (unsigned own : meaning.loops(Variable::Reduction))
    instruction.steps.push_back(pairs[own]);
  for (const Access &access : accessesOf(match)) {
    dataflow::LinearForm element{SmallVector<int64_t>(match.tile.size(), 0),
                                 access.element.constant};
    for (auto [own, loop] : pairs)
      element.coefficients[loop] = access.element.factorOf(own);
    instruction.ports.push_back({access.elements, element});
  }
  if (meaning.start && !instruction.accumulator)
    instruction.start = meaning.start->constant;
  if (match.addsPartials)
    instruction.fold = builder.getStringAttr(meaning.step->name);
  if (declaration.kind == Declaration::Module) {
    instruction.module = func::FuncOp(declaration.implementation).getSymNameAttr();
    instruction.digest = builder.getStringAttr(declaration.digest);
    instruction.latency = declaration.latency;
    instruction.cost = declaration.cost;
  }
  return instruction;
}

} // namespace lockstep::hardware
