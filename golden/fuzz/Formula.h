// The bodies of generics, from a notation short enough to keep in tables.
#pragma once

#include "golden/fuzz/Draft.h"

namespace lockstep::fuzz {

/// The region that computes `formula`, such as `addf(out, mulf(x, tanh(y)))`.
///
/// - `x` and `y` are the inputs, `out` is the output and `d0` is a loop's index.
/// - A function is an op of `arith` or `math`, or a predicate such as `slt`. A cast names its
///   result, as `extsi.i32(x)` does, and `lookup(i, j)` reads `table`.
/// - A number has the type of the operand before it.
///
/// `elements` has the inputs' types, then the output's.
std::string regionOf(llvm::StringRef formula, llvm::ArrayRef<Element> elements,
                     const Operand *table);

} // namespace lockstep::fuzz
