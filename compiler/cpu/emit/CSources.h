// The C files that go with an object.
#pragma once

#include "semantics/ir/Manifest.h"

namespace lockstep::cpu {

inline constexpr llvm::StringLiteral objectFile = "program.o";
inline constexpr llvm::StringLiteral headerFile = "program.h";
inline constexpr llvm::StringLiteral driverFile = "driver.c";
inline constexpr llvm::StringLiteral weightsFile = "weights.bin";

struct CInterface {
  const Manifest &manifest;
  std::string symbol;
  llvm::ArrayRef<unsigned> updatedInputs; ///< As in `Signature`.
  std::optional<ManifestBuffer> weights;  ///< All of them, as their file holds them.
  std::vector<std::string> layers;        ///< Those that it times, if it does.

  /// The function's arguments: the inputs, the outputs that are not inputs, any weights, then the
  /// workspace.
  llvm::SmallVector<const ManifestBuffer *> arguments() const;
};

/// A parameter with its comma, and a comment that gives its type.
std::string parameterLine(const ManifestBuffer &buffer, bool isReadOnly);

std::string printHeader(const CInterface &interface);

/// A program that runs the function on raw files and prints its best time.
std::string printDriver(const CInterface &interface);

} // namespace lockstep::cpu
