// Inputs that aim at what random values rarely reach.
#pragma once

#include "semantics/ir/Tensor.h"

#include "mlir/IR/BuiltinOps.h"

#include <array>
#include <random>

namespace lockstep {

enum class Probe : uint8_t {
  Negative,  ///< The first argument below zero throughout, for a maximum that starts from zero.
  Large,     ///< Floats up to a thousand, for clamps and overflow.
  Constants, ///< The program's own constants and their neighbours, for comparisons.
  Special,   ///< A few NaNs, infinities and negative zeros.
};

inline constexpr std::array allProbes = {Probe::Negative, Probe::Large, Probe::Constants,
                                         Probe::Special};

llvm::StringRef nameOf(Probe probe);

/// Changes `tensors`, which hold ordinary values, into the probe's. False if it has no point in
/// this program.
bool applyProbe(Probe probe, mlir::ModuleOp program, llvm::ArrayRef<Tensor *> tensors,
                std::mt19937_64 &random);

} // namespace lockstep
