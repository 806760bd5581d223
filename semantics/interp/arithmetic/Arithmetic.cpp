#include "semantics/interp/arithmetic/Loops.h"
#include "semantics/interp/engine/Layout.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::interp {

Format Format::of(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto real = dyn_cast<FloatType>(element);
  auto bytes = unsigned(bytesOf(element));
  return {element.isIntOrIndexOrFloat() ? elementBits(element) : 8 * bytes, bytes,
          real ? &real.getFloatSemantics() : nullptr};
}

static const ArithmeticRules &allRules() {
  static const ArithmeticRules rules = [] {
    ArithmeticRules all;
    addIntegerRules(all);
    addFloatRules(all);
    return all;
  }();
  return rules;
}

std::vector<StringRef> arithmeticNames() {
  return {allRules().keys().begin(), allRules().keys().end()};
}

std::optional<Arithmetic> Arithmetic::find(StringRef name, Format result, ArrayRef<Format> operands,
                                           unsigned outcomes) {
  auto rule = allRules().find(name);
  if (rule == allRules().end() || operands.empty() || operands.size() > 3)
    return std::nullopt;
  Arithmetic op;
  op.result = result;
  llvm::copy(operands, op.operands.begin());
  op.arity = operands.size();
  op.outcomes = outcomes;
  rule->second(op);
  if (!op.loops.narrow)
    adaptToSmallFloats(name, op);
  return op.loops.narrow ? std::optional(op) : std::nullopt;
}

bool Arithmetic::apply(Machine &machine, Lanes to, const std::array<Lanes, 3> &from,
                       int64_t count) const {
  bool defined = loops.wide(*this, to.data, from[0].data, from[1].data, from[2].data, count);
  if (defined && !from[0].marks && !from[1].marks && !from[2].marks)
    return false;

  Mark any = 0;
  for (int64_t i = 0; i < count; ++i) {
    auto lane = [&](unsigned n) { return from[n] + i * operands[n].bytes; };
    auto markOf = [&](unsigned n) { return firstMark(lane(n).marks, operands[n].bytes); };
    Mark mark = markOf(0);
    if (isSelect && !mark)
      mark = markOf(*lane(0).data ? 1 : 2);
    for (unsigned n = 1; n < arity && !mark && !isSelect; ++n)
      mark = markOf(n);
    uint64_t ignored = 0;
    if (!mark && !defined &&
        !loops.narrow(*this, &ignored, lane(0).data, lane(1).data, lane(2).data, 1)) {
      mark = poison;
      if (hazard == Hazard::Division)
        machine.fail(ProblemKind::Undefined,
                     firstMark(lane(0).data, result.bytes) && firstMark(lane(1).data, result.bytes)
                         ? "the signed division overflows"
                         : "division by zero");
    }
    uint64_t marks = mark * 0x0101010101010101ULL;
    copyBytes(to.marks + i * result.bytes, &marks, result.bytes);
    any |= mark;
  }
  return any;
}

} // namespace lockstep::interp
