// The threads of a launch, and their names in reports.
#pragma once

#include "llvm/Support/FormatVariadic.h"

#include <array>

namespace lockstep::interp {

inline constexpr int warpSize = 32;
inline constexpr int mostThreadsInBlock = 1024;

struct Dim3 {
  std::array<int64_t, 3> sizes{1, 1, 1};

  int64_t count() const { return sizes[0] * sizes[1] * sizes[2]; }
  /// Numbers run along x first.
  int64_t coordinate(int64_t number, unsigned axis) const {
    return axis == 0   ? number % sizes[0]
           : axis == 1 ? number / sizes[0] % sizes[1]
                       : number / sizes[0] / sizes[1];
  }
  std::string describe(int64_t number) const {
    return llvm::formatv("({0}, {1}, {2})", coordinate(number, 0), coordinate(number, 1),
                         coordinate(number, 2));
  }
};

struct Grid {
  Dim3 blocks, threads;

  std::string describe(int64_t block, int64_t thread) const {
    return "thread " + threads.describe(thread) + " of block " + blocks.describe(block);
  }
};

} // namespace lockstep::interp
