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

  /// `name` is that of an arith or math op without its dialect, such as `addi` or `exp`.
  static std::optional<Arithmetic> find(llvm::StringRef name, Format result,
                                        llvm::ArrayRef<Format> operands, unsigned outcomes = 0);

  /// Computes `count` lanes and, unless it gives false because all are defined, their marks.
  /// Without a hazard, the result's data may be an operand's.
  bool apply(Machine &machine, Lanes to, const std::array<Lanes, 3> &from, int64_t count) const;

  Loops loops;
  Format result;
  std::array<Format, 3> operands;
  unsigned arity = 0;
  unsigned outcomes = 0;
  Hazard hazard = Hazard::None;
  bool isSelect = false;
  Mark poison = 0;                              ///< For lanes that `Hazard::Poison` strikes.
  double (*function)(double, double) = nullptr; ///< For a math function.
  Loop inDouble = nullptr;                      ///< For a float that the CPU does not have.
};

/// The names that `Arithmetic::find` knows.
std::vector<llvm::StringRef> arithmeticNames();

} // namespace lockstep::interp
