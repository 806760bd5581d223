// Scalar arithmetic, applied to rows of elements.
#pragma once

#include "semantics/interp/engine/Machine.h"

#include "llvm/ADT/APFloat.h"

#include <array>

namespace lockstep::interp {

/// An element type.
struct Format {
  unsigned bits = 0;
  unsigned bytes = 0;
  const llvm::fltSemantics *semantics = nullptr; ///< Null for an integer.

  /// Of a scalar or pointer, or of a shaped type's elements.
  static Format of(mlir::Type type);
};

/// A comparison is the set of outcomes for which it holds.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8, AsSigned = 16 };

/// What an op's flags say of its operands. A lane that breaks a promise is poison.
enum Promise : uint8_t {
  NoSignedWrap = 1,
  NoUnsignedWrap = 2,
  Exact = 4,
  Disjoint = 8,
  NotNegative = 16
};

struct WideLane;

/// One operation on given formats.
struct Arithmetic {
  /// Computes `count` lanes. False if some lane has no defined result.
  using Loop = bool (*)(const Arithmetic &, void *result, const void *a, const void *b,
                        const void *c, size_t count);
  struct Loops {
    Loop narrow = nullptr; ///< Lane by lane.
    Loop wide = nullptr;   ///< The same with the CPU's vectors.
  };
  /// What a lane without a defined result means.
  enum class Hazard : uint8_t { None, Poison, Division };
  /// As much of what it computes as promises and overflows need.
  enum class Kind : uint8_t {
    Other,
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    Narrow,
    FromFloat,
    DivideSigned,
    DivideUnsigned,
    ShiftRight
  };

  /// `name` is that of an arith or math op without its dialect, such as `addi` or `exp`.
  static std::optional<Arithmetic> find(llvm::StringRef name, Format result,
                                        llvm::ArrayRef<Format> operands, unsigned outcomes = 0);
  static bool isKnown(llvm::StringRef name);
  /// `a * b + c`, rounded twice. With `repeatsFirst`, one `a` serves all lanes.
  static std::optional<Arithmetic> multiplyThenAdd(Format format, bool repeatsFirst);

  /// Whether its loops tell all that there is to know about defined operands.
  bool isPlain() const { return !promises && !watch; }

  /// Computes `count` lanes and, unless it gives false because all are defined, their marks.
  /// Without a hazard, the result's data may be an operand's.
  bool apply(Machine &machine, Lanes to, const std::array<Lanes, 3> &from, int64_t count) const {
    if (watch) [[unlikely]]
      countOverflows(from, count);
    bool defined = loops.wide(*this, to.data, from[0].data, from[1].data, from[2].data, count);
    return (!defined || promises || from[0].marks || from[1].marks || from[2].marks) &&
           markLanes(machine, to, from, count, defined);
  }

  Loops loops;
  Format result;
  std::array<Format, 3> operands;
  unsigned arity = 0;
  unsigned outcomes = 0; ///< Or the classes that a test accepts, or a rounding mode.
  unsigned promises = 0;
  Kind kind = Kind::Other;
  OverflowWatch *watch = nullptr;
  bool repeatsFirst = false;
  Hazard hazard = Hazard::None;
  bool isSelect = false;
  Mark poison = 0;                              ///< For lanes that `Hazard::Poison` strikes.
  double (*function)(double, double) = nullptr; ///< For a math function.
  Loop inDouble = nullptr;                      ///< For a float that the CPU does not have.
  llvm::APInt (*onWideLane)(WideLane &) = nullptr;

private:
  void countOverflows(const std::array<Lanes, 3> &from, int64_t count) const;
  bool markLanes(Machine &machine, Lanes to, const std::array<Lanes, 3> &from, int64_t count,
                 bool defined) const;
};

/// The names that `Arithmetic::find` knows.
std::vector<llvm::StringRef> arithmeticNames();

} // namespace lockstep::interp
