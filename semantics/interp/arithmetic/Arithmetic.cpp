#include "semantics/interp/arithmetic/Exactness.h"
#include "semantics/interp/arithmetic/Loops.h"
#include "semantics/interp/engine/Layout.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lockstep::interp {

Format Format::of(Type type) {
  Type element = storageOf(getElementTypeOrSelf(type));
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
    addSmallFloatRules(all);
    addAnyWidthRules(all);
    return all;
  }();
  return rules;
}

std::vector<StringRef> arithmeticNames() {
  return {allRules().keys().begin(), allRules().keys().end()};
}

bool Arithmetic::isKnown(StringRef name) { return allRules().contains(name); }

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
  return op.loops.narrow ? std::optional(op) : std::nullopt;
}

void Arithmetic::countOverflows(const std::array<Lanes, 3> &from, int64_t count) const {
  for (int64_t i = 0; i < count; ++i) {
    Lanes a = from[0] + i * operands[0].bytes;
    Lanes b = from[1] + i * operands[1].bytes;
    if (!firstMark(a.marks, operands[0].bytes) && !firstMark(b.marks, operands[1].bytes))
      countOverflow(*this, a.data, b.data);
  }
}

bool Arithmetic::markLanes(Machine &machine, Lanes to, const std::array<Lanes, 3> &from,
                           int64_t count, bool defined) const {
  Mark any = 0;
  for (int64_t i = 0; i < count; ++i) {
    auto lane = [&](unsigned n) {
      return n == 0 && repeatsFirst ? from[n] : from[n] + i * operands[n].bytes;
    };
    auto markOf = [&](unsigned n) { return firstMark(lane(n).marks, operands[n].bytes); };
    Mark mark = markOf(0);
    if (isSelect && !mark)
      mark = markOf(*lane(0).data ? 1 : 2);
    for (unsigned n = 1; n < arity && !mark && !isSelect; ++n)
      mark = markOf(n);
    Lanes own = to + i * result.bytes;
    if (!mark && !defined &&
        !loops.narrow(*this, own.data, lane(0).data, lane(1).data, lane(2).data, 1)) {
      mark = poison;
      if (hazard == Hazard::Division)
        machine.fail(ProblemKind::Undefined,
                     firstMark(lane(0).data, result.bytes) && firstMark(lane(1).data, result.bytes)
                         ? "the signed division overflows"
                         : "division by zero");
    }
    if (!mark && promises && !keepsPromises(*this, lane(0).data, lane(1).data))
      mark = poison;
    std::memset(own.marks, mark, result.bytes);
    any |= mark;
  }
  return any;
}

} // namespace lockstep::interp
