// What armv7's C library and libgcc lack, or take in other types.
#pragma once

namespace llvm {
class Module;
}

namespace lockstep::cpu {

/// Leaves only calls that they can answer. Expects scalar floats, and only code generation may
/// follow.
void fitArmv7Runtime(llvm::Module &code);

} // namespace lockstep::cpu
