// Keeps x86's code generator from a way of padding vectors of bytes on which it may never end.
#pragma once

#include "llvm/IR/Module.h"

namespace lockstep::cpu {

/// With AVX-512, LLVM 22 can loop for ever on a shuffle that pads computed bytes to 64 with copies
/// of the last. This makes each such shuffle a choice between those bytes and a broadcast.
void padBytesBySelecting(llvm::Module &code);

} // namespace lockstep::cpu
