// armv7's NEON flushes subnormals to zero, and its scalar unit does not.
#pragma once

namespace llvm {
class Module;
}

namespace lockstep::cpu {

/// Leaves no floating arithmetic that LLVM would select to NEON, but for its own NEON intrinsics.
/// Only code generation may follow: the optimizer would make vectors again.
void keepFloatsScalar(llvm::Module &code);

} // namespace lockstep::cpu
