// Lays the arithmetic of a meaning over that of an op. Indices are left to `fit`.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"
#include "compiler/intrinsics/formulas/Reader.h"
#include "compiler/intrinsics/matching/Miss.h"

namespace lockstep::intrinsics {

/// A read or an index of the meaning, and what the op has in its place.
struct Leaf {
  TermRef own, given;
};

struct Pairing {
  std::vector<Leaf> leaves;
  std::vector<Miss> misses; ///< Empty if the arithmetic is the same.
  int alike = 0;            ///< How many operations are.
};

/// The best few, nearest first. `reader` has read the op, and opens the ops before it as needed.
std::vector<Pairing> pairTerms(const Declaration &declaration, Reader &reader,
                               const TermRef &given);

/// `read`, or the constant that fills its source.
TermRef constantOr(Reader &reader, const TermRef &read);

/// Such as `argument 1`, for the value of an input.
std::string nameOfInput(const Declaration &declaration, mlir::Value value);

} // namespace lockstep::intrinsics
