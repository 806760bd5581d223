#include "compiler/intrinsics/matching/Remainders.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lockstep::intrinsics {

static TypedAttr zeroOf(Type type) { return Builder(type.getContext()).getZeroAttr(type); }

static size_t inputOf(const Match &match, const Term &read) {
  const std::vector<Input> &inputs = match.declaration->inputs;
  return llvm::find_if(inputs, [&](const Input &input) { return input.value == read.source; }) -
         inputs.begin();
}

/// The value of a term of the meaning in an iteration past the end of `loop`. Null if it varies.
static TypedAttr valuePastEnd(const Match &match, const Term &term, unsigned loop) {
  if (term.kind == Term::Constant)
    return term.constant;
  if (term.kind == Term::Read) {
    const Binding &binding = match.inputs[inputOf(match, term)];
    bool isFilled = llvm::any_of(binding.axes, [&](const Axis &axis) { return axis.loop == loop; });
    return isFilled && (!term.constant || term.constant == binding.filler) ? binding.filler
                                                                           : nullptr;
  }
  if (term.kind != Term::Apply)
    return nullptr;
  auto isZero = [&](const TermRef &child) {
    return valuePastEnd(match, *child, loop) == zeroOf(child->type);
  };
  // Not 'arith.mulf': the other factor may be infinite.
  static constexpr std::array absorbing = {"arith.muli", "arith.andi"};
  static constexpr std::array keeping = {
      "arith.extsi",  "arith.extui", "arith.extf", "arith.trunci", "arith.truncf", "arith.sitofp",
      "arith.uitofp", "arith.addi",  "arith.subi", "arith.addf",   "arith.subf",   "arith.mulf",
      "arith.ori",    "arith.xori",  "math.absi",  "math.absf",    "math.ctpop"};
  bool vanishes =
      llvm::is_contained(absorbing, term.name)
          ? llvm::any_of(term.children, isZero)
          : llvm::is_contained(keeping, term.name) && llvm::all_of(term.children, isZero);
  return vanishes ? zeroOf(term.type) : nullptr;
}

/// Why `loop` cannot be padded. Empty if it can.
static std::string paddingFault(const Match &match, unsigned loop) {
  const Term &step = *match.declaration->formula.step;
  if (match.declaration->peels)
    return "'lockstep.remainder' rules out padding";
  if (step.mayTrap)
    return "the meaning may be undefined on padding";
  if (match.formula.variables[loop].kind == Variable::Output)
    return {};
  TermRef folded = foldedTerm(step);
  TypedAttr value = folded ? valuePastEnd(match, *folded, loop) : nullptr;
  return value && isNeutral(step, value) ? "" : "padding would change the reduction's result";
}

std::optional<Miss> settleRemainders(Match &match) {
  const Term &step = *match.declaration->formula.step;
  if (TermRef folded = foldedTerm(step); folded && folded->kind == Term::Read)
    if (TypedAttr &filler = match.inputs[inputOf(match, *folded)].filler; !filler)
      filler = neutralOf(step);
  for (Binding &binding : llvm::concat<Binding>(match.inputs, MutableArrayRef(match.result)))
    if (!binding.filler)
      binding.filler = zeroOf(getElementTypeOrSelf(binding.type));

  for (auto [loop, variable] : llvm::enumerate(match.formula.variables)) {
    std::string fault = variable.isLoop() && match.isPadded(loop) ? paddingFault(match, loop) : "";
    if (fault.empty())
      continue;
    bool canSplit = llvm::all_of(match.op.getIndexingMapsArray(), [](AffineMap map) {
      SmallVector<Linear> loops(map.getNumDims());
      return llvm::all_of(map.getResults(), [&](AffineExpr index) {
        return Linear::of(index, loops, loops.size()).has_value();
      });
    });
    if (variable.extent() < match.tile[loop] || !canSplit)
      return Miss{Miss::Remainders,
                  llvm::formatv("the op's loop {0} has {1} iterations, a call covers {2}, and {3}",
                                match.formula.text(Linear::variable(loop)), variable.extent(),
                                match.tile[loop], fault),
                  llvm::formatv("declare a smaller tile, or give that loop a multiple of {0}",
                                match.tile[loop])};
    match.peeledLoop = loop;
  }
  return std::nullopt;
}

} // namespace lockstep::intrinsics
