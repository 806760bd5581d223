// Stands in for CUDA's runtime, so that a C++17 compiler builds the kernels for the CPU. The device
// shares the host's memory, and a launch has ended when it returns.
//
//   c++ -O2 -ffp-contract=off -fno-strict-aliasing -I emulation -x c++ main.cu program.cu
//   kernels.cu
#pragma once

#include "emulated_threads.h"
#include "emulated_warps.h"

#include <dlfcn.h>
#include <time.h>

#include <utility>

#define CUDART_VERSION 12080
#define __global__
#define __device__
#define __host__
#define __shared__ static
#define __align__(BYTES) __attribute__((aligned(BYTES)))
#define __launch_bounds__(...)

// In kernels.

struct alignas(8) uint2 {
  unsigned x, y;
};
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

inline void __syncthreads() { lockstep::emulated::lockstep_barrier(); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }

[[noreturn]] inline void __trap() {
  fflush(stdout);
  abort();
}

template <typename T>
T __shfl_xor_sync(unsigned /*all lanes*/, T value, int bits) {
  static_assert(sizeof(T) == 4, "a shuffle moves 32 bits");
  uint32_t word;
  memcpy(&word, &value, 4);
  word = lockstep::emulated::lockstep_shuffle_xor(word, bits);
  memcpy(&value, &word, 4);
  return value;
}

// On the host.

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorSymbolNotFound,
};
enum cudaMemcpyKind {
  cudaMemcpyHostToDevice = 1,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice
};
using cudaStream_t = struct EmulatedStream *;
using cudaEvent_t = timespec *;
using cudaLibrary_t = void *;
using cudaKernel_t = void *;

inline const char *cudaGetErrorString(cudaError_t error) {
  const char *const texts[] = {"no error", "invalid argument", "out of memory",
                               "invalid configuration argument", "named symbol not found"};
  return texts[error];
}

template <typename T>
cudaError_t cudaMalloc(T **memory, size_t bytes) {
  void *made = nullptr;
  const bool failed = posix_memalign(&made, 256, bytes) != 0;
  *memory = static_cast<T *>(made);
  return failed ? cudaErrorMemoryAllocation : cudaSuccess;
}

inline cudaError_t cudaFree(void *memory) { return free(memory), cudaSuccess; }
inline cudaError_t cudaMemset(void *to, int byte, size_t bytes) {
  return memset(to, byte, bytes), cudaSuccess;
}
inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind) {
  return memcpy(to, from, bytes), cudaSuccess;
}
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

inline cudaError_t cudaEventCreate(cudaEvent_t *event) {
  return *event = new timespec(), cudaSuccess;
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) { return delete event, cudaSuccess; }
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  return clock_gettime(CLOCK_MONOTONIC, event), cudaSuccess;
}
inline cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds =
      float(1e3 * (end->tv_sec - start->tv_sec) + 1e-6 * (end->tv_nsec - start->tv_nsec));
  return cudaSuccess;
}

/// The emulation cannot run PTX. Its library is a shared object that Lockstep makes from the LLVM
/// IR, in which a kernel takes the list of its arguments.
inline cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t *library, const char *path, ...) {
  return (*library = dlopen(path, RTLD_NOW)) ? cudaSuccess : cudaErrorInvalidValue;
}

inline cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library,
                                        const char *name) {
  return (*kernel = dlsym(library, name)) ? cudaSuccess : cudaErrorSymbolNotFound;
}

namespace lockstep::emulated {

template <typename... Parameters, size_t... Positions>
void call_unpacked(void (*kernel)(Parameters...), [[maybe_unused]] void **arguments,
                   std::index_sequence<Positions...>) {
  kernel(*static_cast<Parameters *>(arguments[Positions])...);
}

} // namespace lockstep::emulated

inline cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                    size_t /*shared bytes*/, cudaStream_t) {
  auto call = [](const void *own, void **list) { reinterpret_cast<void (*)(void **)>(own)(list); };
  return lockstep::emulated::launch({call, kernel, arguments}, grid, block)
             ? cudaSuccess
             : cudaErrorInvalidConfiguration;
}

template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                             size_t /*shared bytes*/, cudaStream_t) {
  auto call = [](const void *own, void **list) {
    lockstep::emulated::call_unpacked(reinterpret_cast<void (*)(Parameters...)>(own), list,
                                      std::index_sequence_for<Parameters...>());
  };
  return lockstep::emulated::launch({call, reinterpret_cast<const void *>(kernel), arguments}, grid,
                                    block)
             ? cudaSuccess
             : cudaErrorInvalidConfiguration;
}
