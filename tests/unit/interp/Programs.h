// Runs MLIR text in the interpreter.
#pragma once

#include "semantics/interp/Interpreter.h"

#include <catch2/catch.hpp>

namespace lockstep::testing {

/// One list of elements per argument or output. Integers are signed, except for i1, and cut to
/// 64 bits.
using Values = std::vector<std::vector<double>>;

struct Program {
  std::string text; ///< Its file is called `p`, and its first line is line 1.
  Values inputs;
  std::string passes; ///< Upstream passes to apply first.
  InterpreterOptions options;

  /// The test fails if the run does.
  Values outputs() const;
  /// The test fails if the run does not.
  Problem problem() const;
};

/// Lowers everything on buffers to the LLVM dialect, with bare pointers as arguments.
extern const char *const toLlvm;

/// Seeded f32 values between -1 and 1.
std::vector<double> noise(int64_t count);

/// The results of `body`, which ends by returning `types`.
Values evaluate(const std::string &types, const std::string &body);
/// The same for a body that must fail. Its first line is line 1.
Problem reject(const std::string &types, const std::string &body);

} // namespace lockstep::testing
