// Makes loops over rows out of a function of one lane.
#pragma once

#include "semantics/interp/arithmetic/Arithmetic.h"

#include <bit>
#include <type_traits>

#pragma clang diagnostic ignored "-Wpass-failed"

namespace lockstep::interp {

/// Each name's rule sets an `Arithmetic`'s loops, if it has any for those formats.
using ArithmeticRules = llvm::StringMap<std::function<void(Arithmetic &)>>;
void addIntegerRules(ArithmeticRules &rules);
void addFloatRules(ArithmeticRules &rules);
/// These two extend the rules so far to the formats that those have no loops for.
void addSmallFloatRules(ArithmeticRules &rules);
void addAnyWidthRules(ArithmeticRules &rules);

llvm::APInt readLane(Format format, const void *row, size_t lane);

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

/// f16 and bf16 in a row. A lane's function sees them as f32, and its result is rounded again.
struct Half {
  Half() = default;
  explicit Half(float from) : value(_Float16(from)) {}
  _Float16 value;
};
struct BFloat {
  BFloat() = default;
  explicit BFloat(float from) {
    auto all = std::bit_cast<uint32_t>(from);
    bits = (from != from ? all | 0x400000 : all + 0x7FFF + (all >> 16 & 1)) >> 16;
  }
  uint16_t bits;
};

template <typename T>
T operandValue(const T &lane) {
  return lane;
}
inline float operandValue(const Half &lane) { return lane.value; }
inline float operandValue(const BFloat &lane) {
  return std::bit_cast<float>(uint32_t(lane.bits) << 16);
}

/// An operand that has one element for all lanes.
template <typename T>
struct Repeated {
  T value;
};
template <typename T>
auto laneValue(const T *row, size_t lane) {
  return operandValue(row[lane]);
}
template <typename T>
auto laneValue(const Repeated<T> *row, size_t) {
  return operandValue(row->value);
}

template <typename Function, typename R, typename... Operands>
struct RowLoops {
  [[gnu::always_inline]] static R compute(Lane &lane, uint64_t mask, const void *a, const void *b,
                                          const void *c, size_t i) {
    std::array<const void *, 3> rows{a, b, c};
    R value = [&]<size_t... N>(std::index_sequence<N...>) {
      return R(Function()(lane, laneValue(static_cast<const Operands *>(rows[N]), i)...));
    }(std::index_sequence_for<Operands...>());
    if constexpr (std::is_integral_v<R>)
      value &= R(mask);
    return value;
  }
  static Lane laneOf(const Arithmetic &op) {
    return {op.operands[0].bits, op.result.bits, op.outcomes, op.function};
  }
  static uint64_t maskOf(const Arithmetic &op) { return ~uint64_t(0) >> (64 - op.result.bits); }

  static bool narrow(const Arithmetic &op, void *result, const void *a, const void *b,
                     const void *c, size_t count) {
    Lane lane = laneOf(op);
    uint64_t mask = maskOf(op);
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < count; ++i)
      static_cast<R *>(result)[i] = compute(lane, mask, a, b, c, i);
    return lane.defined;
  }

  /// Computes whole blocks of `Count` lanes from `done` on. Reading a block before writing it lets
  /// the result be an operand.
  template <size_t Count>
  [[gnu::always_inline]] static size_t blocks(Lane &lane, uint64_t mask, void *result,
                                              const void *a, const void *b, const void *c,
                                              size_t done, size_t count) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (; done + Count <= count; done += Count) {
      std::array<R, Count> block;
#pragma clang loop vectorize_width(Count) interleave(disable) unroll(disable)
      for (size_t i = 0; i < Count; ++i)
        block[i] = compute(lane, mask, a, b, c, done + i);
      std::memcpy(static_cast<R *>(result) + done, block.data(), sizeof(block));
    }
    return done;
  }

#ifdef __x86_64__
  [[gnu::target("avx2,fma,f16c")]]
#endif
  static bool wide(const Arithmetic &op, void *result, const void *a, const void *b, const void *c,
                   size_t count) {
    Lane lane = laneOf(op);
    uint64_t mask = maskOf(op);
    size_t done = blocks<32>(lane, mask, result, a, b, c, 0, count);
    done = blocks<8>(lane, mask, result, a, b, c, done, count);
#pragma clang loop vectorize(disable) unroll(disable)
    for (; done < count; ++done)
      static_cast<R *>(result)[done] = compute(lane, mask, a, b, c, done);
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
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("f16c"))
#endif
      return {Loops::narrow, Loops::wide};
  }
  return {Loops::narrow, Loops::narrow};
}

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in the type that they pass.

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

/// For one basic operation, f32 has enough precision that rounding twice does no harm.
template <typename Use>
void withHalfFloat(Format format, Use use) {
  if (format.semantics == &llvm::APFloat::IEEEhalf())
    use(Half());
  else if (format.semantics == &llvm::APFloat::BFloat())
    use(BFloat());
}

// NOLINTEND(bugprone-branch-clone)

} // namespace lockstep::interp
