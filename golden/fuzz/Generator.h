// Seeded random programs that are defined for every input.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace lockstep {

enum class ProgramTypes : uint8_t { Mixed, Integer, Float };

struct GeneratorOptions {
  uint64_t seed = 0;
  /// Both at least 1. Constants, fills and empty tensors do not count.
  int minOps = 3;
  int maxOps = 40;
  /// A float program may still take integers, as the positions of a gather.
  ProgramTypes types = ProgramTypes::Mixed;
};

/// What programs are made of.
struct ProgramMix {
  std::map<std::string, int> ops;   ///< Ops by kind, such as `convolution`.
  std::map<std::string, int> types; ///< Ops by their result's element type.
  int forks = 0;                    ///< Tensors that several ops read.

  int opCount() const;
  ProgramMix &operator+=(const ProgramMix &other);
};

struct GeneratedProgram {
  std::string text; ///< MLIR on static tensors, with the entry `main`.
  ProgramMix mix;
};

/// The same options give the same program on every machine.
GeneratedProgram generateProgram(const GeneratorOptions &options);

} // namespace lockstep
