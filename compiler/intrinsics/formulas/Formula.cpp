#include "compiler/intrinsics/formulas/Formula.h"

#include "semantics/ir/Tensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace lockstep::intrinsics {

unsigned Formula::add(const Variable &variable) {
  variables.push_back(variable);
  return variables.size() - 1;
}

SmallVector<unsigned> Formula::loops(Variable::Kind kind) const {
  return llvm::filter_to_vector(llvm::seq<unsigned>(variables.size()),
                                [&](unsigned number) { return variables[number].kind == kind; });
}

Interval Formula::rangeOf(const Linear &index) const {
  return index.range([&](unsigned number) { return variables[number].range; });
}

std::string Formula::text(const Linear &index) const {
  return index.text([&](unsigned number) -> std::string {
    const Variable &variable = variables[number];
    auto argument = dyn_cast_if_present<BlockArgument>(variable.value);
    if (variable.kind == Variable::Size)
      return "size";
    if (variable.kind == Variable::Outside)
      return argument && isa<func::FuncOp>(argument.getOwner()->getParentOp())
                 ? "arg" + std::to_string(argument.getArgNumber())
                 : "outer";
    return "d" + std::to_string(llvm::count_if(ArrayRef(variables).take_front(number),
                                               [](const Variable &v) { return v.isLoop(); }));
  });
}

std::string Formula::text(ArrayRef<Linear> indices) const {
  auto each = llvm::map_to_vector(indices, [&](const Linear &index) { return text(index); });
  return "[" + llvm::join(each, ", ") + "]";
}

void forEachTerm(const TermRef &term, function_ref<void(const TermRef &)> visit) {
  visit(term);
  for (const TermRef &child : term->children)
    forEachTerm(child, visit);
}

TermRef foldedTerm(const Term &step) {
  static constexpr std::array folds = {
      "arith.addi",  "arith.addf",     "arith.muli",     "arith.mulf",    "arith.andi",
      "arith.ori",   "arith.xori",     "arith.maxsi",    "arith.minsi",   "arith.maxui",
      "arith.minui", "arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf"};
  if (step.kind != Term::Apply || !llvm::is_contained(folds, step.name))
    return nullptr;
  for (unsigned side : {0, 1})
    if (step.children[side]->kind == Term::Accumulator && !step.children[1 - side]->usesAccumulator)
      return step.children[1 - side];
  return nullptr;
}

bool isNeutral(const Term &step, TypedAttr value) {
  llvm::StringSwitch<bool> name(step.name);
  if (auto real = dyn_cast<FloatAttr>(value)) {
    APFloat number = real.getValue();
    return name.Case("arith.addf", number.isZero())
        .Case("arith.mulf", number.isExactlyValue(1))
        .Case("arith.maximumf", number.isNegInfinity())
        .Case("arith.minimumf", number.isPosInfinity())
        .Cases({"arith.maxnumf", "arith.minnumf"}, number.isNaN())
        .Default(false);
  }
  APInt number = cast<IntegerAttr>(value).getValue();
  return name.Cases({"arith.addi", "arith.ori", "arith.xori", "arith.maxui"}, number.isZero())
      .Case("arith.muli", number.isOne())
      .Cases({"arith.andi", "arith.minui"}, number.isAllOnes())
      .Case("arith.maxsi", number.isMinSignedValue())
      .Case("arith.minsi", number.isMaxSignedValue())
      .Default(false);
}

TypedAttr neutralOf(const Term &step) {
  SmallVector<TypedAttr> values;
  if (auto real = dyn_cast<FloatType>(step.type)) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    for (const APFloat &value :
         {APFloat::getZero(format, /*Negative=*/true), APFloat::getOne(format)})
      values.push_back(FloatAttr::get(real, value));
    if (APFloat::semanticsHasInf(format))
      for (const APFloat &value :
           {APFloat::getInf(format), -APFloat::getInf(format), APFloat::getNaN(format)})
        values.push_back(FloatAttr::get(real, value));
  } else {
    unsigned bits = elementBits(step.type);
    for (const APInt &value : {APInt(bits, 0), APInt(bits, 1), APInt::getAllOnes(bits),
                               APInt::getSignedMinValue(bits), APInt::getSignedMaxValue(bits)})
      values.push_back(IntegerAttr::get(step.type, value));
  }
  const auto *found =
      llvm::find_if(values, [&](TypedAttr value) { return isNeutral(step, value); });
  return found == values.end() ? nullptr : *found;
}

std::string constantText(TypedAttr value) {
  SmallString<32> text;
  if (auto real = dyn_cast<FloatAttr>(value))
    real.getValue().toString(text);
  else
    cast<IntegerAttr>(value).getValue().toString(text, 10, !value.getType().isInteger(1));
  return std::string(text);
}

} // namespace lockstep::intrinsics
