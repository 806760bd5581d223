// What main.cu and bench.cu share: files, the device's memory, and a stopwatch.
#pragma once

#include <stdio.h>

#include "lockstep_host.h"

namespace lockstep {

[[noreturn]] inline void fail(const std::string &message) {
  fprintf(stderr, "%s\n", message.c_str());
  exit(2);
}

inline void check(cudaError_t error, const std::string &doing) {
  if (error != cudaSuccess)
    fail("CUDA failed while " + doing + ": " + cudaGetErrorString(error));
}

/// Filled with a pattern, so that a read of unwritten memory does not pass for zero.
inline void *allocate(size_t bytes) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, bytes + 1), "allocating");
  check(cudaMemset(memory, 0xa5, bytes), "allocating");
  return memory;
}

inline void upload(const std::string &path, void *to, size_t bytes) {
  std::vector<char> contents(bytes + 1);
  FILE *file = fopen(path.c_str(), "rb");
  if (!file || fread(contents.data(), 1, bytes + 1, file) != bytes)
    fail(path + " must be a file of " + std::to_string(bytes) + " bytes");
  fclose(file);
  check(cudaMemcpy(to, contents.data(), bytes, cudaMemcpyHostToDevice), "copying " + path);
}

inline void download(const void *from, size_t bytes, const std::string &path) {
  std::vector<char> contents(bytes + 1);
  check(cudaMemcpy(contents.data(), from, bytes, cudaMemcpyDeviceToHost), "copying " + path);
  FILE *file = fopen(path.c_str(), "wb");
  if (!file || fwrite(contents.data(), 1, bytes, file) != bytes || fclose(file) != 0)
    fail("cannot write " + path);
}

/// One for each tensor, then the weights, then the workspace.
inline std::vector<void *> allocate(const lockstep_program &program) {
  std::vector<void *> pointers;
  for (const lockstep_program::Tensor &tensor : program.tensors)
    pointers.push_back(allocate(tensor.bytes));
  pointers.push_back(allocate(program.weights_bytes));
  pointers.push_back(allocate(program.workspace_bytes));
  return pointers;
}

/// From PTX or a cubin.
inline void *load_library(const char *path) {
#if CUDART_VERSION >= 12080
  cudaLibrary_t library;
  check(cudaLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0),
        std::string("loading ") + path);
  return library;
#else
  fail(std::string("loading ") + path + " needs CUDA 12.8 or later");
#endif
}

/// `work` puts kernels on the default stream.
template <typename Work>
double seconds_of(Work work) {
  cudaEvent_t start, end;
  check(cudaEventCreate(&start), "timing");
  check(cudaEventCreate(&end), "timing");
  check(cudaEventRecord(start, nullptr), "timing");
  work();
  check(cudaEventRecord(end, nullptr), "running");
  check(cudaEventSynchronize(end), "running");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, end), "timing");
  cudaEventDestroy(start);
  cudaEventDestroy(end);
  return milliseconds / 1e3;
}

} // namespace lockstep
