// Faults of the kinds that compilers make, seeded into IR at any level.
#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <array>

namespace lockstep::bench {

inline constexpr std::array<llvm::StringLiteral, 6> faultKinds = {"index", "sign", "constant",
                                                                  "bound", "cast", "iteration"};

/// Changes one op, chosen by `seed` among those that take a fault of that kind. Gives the op's name
/// and what was done to it, or nothing if there is no such op.
std::optional<std::string> seedFault(mlir::ModuleOp module, llvm::StringRef kind, uint64_t seed);

} // namespace lockstep::bench
