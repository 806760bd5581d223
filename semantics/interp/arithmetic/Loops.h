// Makes loops over rows out of a function of one lane.
#pragma once

#include "semantics/interp/arithmetic/Arithmetic.h"

#include <type_traits>

#pragma clang diagnostic ignored "-Wpass-failed"

namespace lockstep::interp {

/// Each name's rule sets an `Arithmetic`'s loops, if it has any for those formats.
using ArithmeticRules = llvm::StringMap<std::function<void(Arithmetic &)>>;
void addIntegerRules(ArithmeticRules &rules);
void addFloatRules(ArithmeticRules &rules);
/// Sets the loops of an op on floats other than f32 and f64.
void adaptToSmallFloats(llvm::StringRef name, Arithmetic &op);

/// What a lane's function may consult. Integers arrive with zeros above their width, and whatever
/// is above the result's width is dropped.
struct Lane {
  unsigned bits; ///< Of the first operand.
  unsigned resultBits;
  unsigned outcomes;
  double (*function)(double, double);
  bool defined = true;

  template <typename T>
  std::make_signed_t<T> toSigned(T value) const {
    T unused = 8 * sizeof(T) - bits;
    return std::make_signed_t<T>(value << unused) >> unused;
  }
  /// Gives `holds`. Where it is false, the lane has no defined result.
  bool require(bool holds) {
    defined &= holds;
    return holds;
  }
};

template <typename Function, typename R, typename... Operands>
struct RowLoops {
  [[gnu::always_inline]] static R compute(Lane &lane, R mask, const void *a, const void *b,
                                          const void *c, size_t i) {
    std::array<const void *, 3> rows{a, b, c};
    R value = [&]<size_t... N>(std::index_sequence<N...>) {
      return R(Function()(lane, static_cast<const Operands *>(rows[N])[i]...));
    }(std::index_sequence_for<Operands...>());
    if constexpr (std::is_integral_v<R>)
      value &= mask;
    return value;
  }
  static Lane laneOf(const Arithmetic &op) {
    return {op.operands[0].bits, op.result.bits, op.outcomes, op.function};
  }
  static R maskOf(const Arithmetic &op) { return R(~uint64_t(0) >> (64 - op.result.bits)); }

  static bool narrow(const Arithmetic &op, void *result, const void *a, const void *b,
                     const void *c, size_t count) {
    Lane lane = laneOf(op);
    R mask = maskOf(op);
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < count; ++i)
      static_cast<R *>(result)[i] = compute(lane, mask, a, b, c, i);
    return lane.defined;
  }

#ifdef __x86_64__
  [[gnu::target("avx2,fma")]]
#endif
  static bool wide(const Arithmetic &op, void *result, const void *a, const void *b, const void *c,
                   size_t count) {
    Lane lane = laneOf(op);
    R mask = maskOf(op);
#pragma clang loop vectorize(assume_safety) interleave_count(1)
    for (size_t i = 0; i < count; ++i)
      static_cast<R *>(result)[i] = compute(lane, mask, a, b, c, i);
    return lane.defined;
  }
};

/// Only what is both common and quick on vectors is worth compiling twice.
enum class Speed : uint8_t { Plain, Vectors };

template <Speed How, typename Function, typename R, typename... Operands>
Arithmetic::Loops loopsOf() {
  using Loops = RowLoops<Function, R, Operands...>;
  if constexpr (How == Speed::Vectors) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#endif
      return {Loops::narrow, Loops::wide};
  }
  return {Loops::narrow, Loops::narrow};
}

/// Calls `use` with a value of the unsigned type of that size.
template <typename Use>
void withUnsigned(unsigned bytes, Use use) {
  if (bytes == 1)
    use(uint8_t());
  else if (bytes == 2)
    use(uint16_t());
  else if (bytes == 4)
    use(uint32_t());
  else if (bytes == 8)
    use(uint64_t());
}

template <typename Use>
void withInteger(Format format, Use use) {
  if (!format.semantics)
    withUnsigned(format.bytes, use);
}

template <typename Use>
void withFloat(Format format, Use use) {
  if (format.semantics == &llvm::APFloat::IEEEsingle())
    use(float());
  else if (format.semantics == &llvm::APFloat::IEEEdouble())
    use(double());
}

} // namespace lockstep::interp
