// Whether an integer op's result is the true number: flags promise so, and overflows are counted.
#pragma once

#include "semantics/interp/arithmetic/Arithmetic.h"

namespace lockstep::interp {

/// Gives `arithmetic`, the operation called `name`, the promises that `op`'s flags make.
void addPromises(Arithmetic &arithmetic, llvm::StringRef name, mlir::Operation *op);
/// Has its overflows counted as `op`'s, if the run asks for them and it can have any.
void watchOverflows(Machine &machine, Arithmetic &arithmetic, llvm::StringRef name,
                    mlir::Operation *op);

/// These take one lane whose operands are defined.
bool keepsPromises(const Arithmetic &op, const uint8_t *a, const uint8_t *b);
void countOverflow(const Arithmetic &op, const uint8_t *a, const uint8_t *b);

/// The ops of `root` that overflowed, in source order.
std::vector<Overflow> overflowsOf(const Machine &machine, mlir::Operation *root);

} // namespace lockstep::interp
