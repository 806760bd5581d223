// Math functions as arithmetic without branches. Special values are as in C's Annex F, and
// docs/math.md has each method and its measured error.
#pragma once

#include "compiler/math/Real.h"

namespace lockstep::numerics {

// Exponentials.cpp
Real exp(Real x);
Real exp2(Real x);
Real expm1(Real x);
/// The exponential of a pair, whose low part is ignored where the result is zero or infinite.
Real expOfPair(const Pair &x);
Real sinh(Real x);
Real cosh(Real x);
Real tanh(Real x);
Real erf(Real x);
Real erfc(Real x);

// Logarithms.cpp
Real log(Real x);
Real log2(Real x);
Real log10(Real x);
Real log1p(Real x);
Real asinh(Real x);
Real acosh(Real x);
Real atanh(Real x);
Real pow(Real x, Real y);
Real powi(Real x, Integer n);
Real cbrt(Real x);
Real rsqrt(Real x);

// Trigonometry.cpp
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real asin(Real x);
Real acos(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);

} // namespace lockstep::numerics
