// The passes of the CUDA pipeline. Passes.td describes each.
#pragma once

#include "compiler/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

namespace lockstep::cuda {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/cuda/Passes.h.inc"

inline constexpr llvm::StringLiteral kernelsModule = "kernels";
inline constexpr llvm::StringLiteral nvvmModule = "kernels_nvvm";

/// On a kernel: how many of its blocks a multiprocessor must be able to hold.
inline constexpr llvm::StringLiteral leastBlocksAttribute = "nvvm.minctasm";
/// On an op, and then on its launch: the schedule, and what a vendor's library would be asked.
inline constexpr llvm::StringLiteral scheduleAttribute = "lockstep.gpu_schedule";
inline constexpr llvm::StringLiteral peerAttribute = "lockstep.peer";
/// On a convolution that is to take Winograd's method, whatever it costs.
inline constexpr llvm::StringLiteral winogradAttribute = "lockstep.winograd";
/// On an op: the word that its kernel is named after.
inline constexpr llvm::StringLiteral kernelNameAttribute = "lockstep.kernel_name";
/// On a loop that the back end is to unroll.
inline constexpr llvm::StringLiteral unrollAttribute = "loop_annotation";

} // namespace lockstep::cuda
