// A multiply and the add that takes its result, in one pass over a row. Each still rounds.
#include "semantics/interp/arithmetic/Loops.h"

namespace lockstep::interp {

namespace {
template <typename T>
struct MultiplyThenAdd {
  auto operator()(Lane &, auto a, auto b, auto c) const { return operandValue(T(1U * a * b)) + c; }
};
} // namespace

std::optional<Arithmetic> Arithmetic::multiplyThenAdd(Format format, bool repeatsFirst) {
  Arithmetic op;
  op.result = format;
  op.operands.fill(format);
  op.arity = 3;
  op.repeatsFirst = repeatsFirst;
  auto use = [&]<typename T>(T) {
    using F = MultiplyThenAdd<T>;
    op.loops = repeatsFirst ? loopsOf<Speed::Vectors, F, T, Repeated<T>, T, T>()
                            : loopsOf<Speed::Vectors, F, T, T, T, T>();
  };
  withFloat(format, use);
  withHalfFloat(format, use);
  withInteger(format, use);
  return op.loops.narrow ? std::optional(op) : std::nullopt;
}

} // namespace lockstep::interp
