// A program as tables, and the code that launches it from them.
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>
#include <stdlib.h>

#include <string>
#include <vector>

#include "lockstep_dlpack.h"

struct lockstep_program {
  struct Tensor {
    const char *name, *type;
    std::vector<int64_t> shape;
    size_t bytes;
    bool is_read, is_written;
  };
  struct Argument {
    int pointer; ///< A tensor's number. The weights and the workspace follow the tensors.
    size_t offset;
  };
  /// What a vendor's library would be asked to do in its place. The kind is null if nothing.
  struct Peer {
    const char *kind, *type;
    std::vector<int64_t> sizes;
  };
  struct Launch {
    const char *name;
    cudaError_t (*start)(dim3 grid, dim3 block, void **arguments, cudaStream_t stream);
    dim3 grid, block;
    std::vector<Argument> arguments;
    Peer peer;
  };

  std::vector<Tensor> tensors;
  size_t weights_bytes, workspace_bytes;
  std::vector<Launch> launches;
};

#define LOCKSTEP_KERNEL(NAME)                                                                      \
  #NAME, [](dim3 grid, dim3 block, void **arguments, cudaStream_t stream) {                        \
    return cudaLaunchKernel(lockstep::NAME, grid, block, arguments, 0, stream);                    \
  }

namespace lockstep {

/// With a library, launches its kernel of the same name.
inline cudaError_t enqueue(const lockstep_program::Launch &launch, void *library,
                           const void *const *pointers, cudaStream_t stream) {
  constexpr size_t most_arguments = 512;
  const void *values[most_arguments];
  void *arguments[most_arguments];
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    values[i] = static_cast<const char *>(pointers[launch.arguments[i].pointer]) +
                launch.arguments[i].offset;
    arguments[i] = &values[i];
  }
  if (!library)
    return launch.start(launch.grid, launch.block, arguments, stream);
#if CUDART_VERSION >= 12080
  cudaKernel_t kernel;
  const cudaError_t error = cudaLibraryGetKernel(&kernel, cudaLibrary_t(library), launch.name);
  return error != cudaSuccess ? error
                              : cudaLaunchKernel(static_cast<const void *>(kernel), launch.grid,
                                                 launch.block, arguments, 0, stream);
#else
  return cudaErrorNotSupported;
#endif
}

inline cudaError_t enqueue(const lockstep_program &program, void *library,
                           const void *const *pointers, cudaStream_t stream) {
  for (size_t i = 0; i < program.tensors.size() + 2; ++i) {
    const size_t bytes = i < program.tensors.size()    ? program.tensors[i].bytes
                         : i == program.tensors.size() ? program.weights_bytes
                                                       : program.workspace_bytes;
    if (bytes > 0 && (!pointers[i] || reinterpret_cast<uintptr_t>(pointers[i]) % 16 != 0))
      return cudaErrorInvalidValue;
  }
  for (const lockstep_program::Launch &launch : program.launches)
    if (const cudaError_t error = enqueue(launch, library, pointers, stream))
      return error;
  return cudaSuccess;
}

inline bool has_type(const DLTensor &tensor, const std::string &type) {
  enum { signed_code = 0, unsigned_code = 1, float_code = 2, bfloat_code = 4, bool_code = 6 };
  const int code = tensor.dtype.code;
  const int bits = type == "index" ? 64 : atoi(type.c_str() + type.find_first_of("123456789"));
  int stored = 8;
  while (stored < bits)
    stored *= 2;
  const bool has_code = type[0] == 'f'   ? code == float_code
                        : type[0] == 'b' ? code == bfloat_code
                                         : code == signed_code || code == unsigned_code ||
                                               (bits == 1 && code == bool_code);
  return has_code && tensor.dtype.bits == stored && tensor.dtype.lanes == 1;
}

inline std::string type_text(const DLTensor &tensor) {
  const char *const kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const auto &type = tensor.dtype;
  return (type.code < 7 ? kinds[type.code] : "unknown") + std::to_string(type.bits) +
         (type.lanes == 1 ? "" : " in vectors of " + std::to_string(type.lanes));
}

inline std::string shape_text(const int64_t *sizes, size_t rank) {
  std::string text = "[";
  for (size_t i = 0; i < rank; ++i)
    text += (i == 0 ? "" : ", ") + std::to_string(sizes[i]);
  return text + "]";
}

/// Empty if the tensor is as `wanted` says.
inline std::string fault_of(const DLTensor *tensor, const lockstep_program::Tensor &wanted) {
  constexpr int cuda_device = 2, managed_memory = 13;
  if (!tensor || tensor->ndim < 0 || (tensor->ndim > 0 && !tensor->shape))
    return "is no tensor";
  if (const int device = tensor->device.device_type;
      device != cuda_device && device != managed_memory)
    return "must be on a CUDA device, and is on " +
           (device == 1 ? "the CPU" : "one of the type " + std::to_string(device));
  if (!has_type(*tensor, wanted.type))
    return std::string("must have elements of ") + wanted.type + ", and has " + type_text(*tensor);
  if (std::vector<int64_t>(tensor->shape, tensor->shape + tensor->ndim) != wanted.shape)
    return "must have the shape " + shape_text(wanted.shape.data(), wanted.shape.size()) +
           ", and has " + shape_text(tensor->shape, tensor->ndim);
  if (wanted.bytes == 0)
    return "";
  int64_t stride = 1;
  for (int i = tensor->ndim; tensor->strides && i-- > 0; stride *= tensor->shape[i])
    if (tensor->shape[i] > 1 && tensor->strides[i] != stride)
      return "must be row-major, and has the strides " + shape_text(tensor->strides, tensor->ndim);
  if (!tensor->data)
    return "has no data";
  if ((reinterpret_cast<uintptr_t>(tensor->data) + tensor->byte_offset) % 16 != 0)
    return "must have data that is aligned to 16 bytes";
  return "";
}

inline const char *enqueue_dlpack(const lockstep_program &program, const DLTensor *const *tensors,
                                  int count, const void *weights, void *workspace,
                                  cudaStream_t stream) {
  static thread_local std::string message;
  if (size_t(count) != program.tensors.size() || (count > 0 && !tensors))
    return (message = "the program takes " + std::to_string(program.tensors.size()) +
                      " tensors, and was given " + std::to_string(tensors ? count : 0))
        .c_str();
  if (program.weights_bytes > 0 && !weights)
    return "the program needs its weights";
  if (program.workspace_bytes > 0 && !workspace)
    return "the program needs a workspace";
  std::vector<const void *> pointers;
  for (const lockstep_program::Tensor &wanted : program.tensors) {
    const DLTensor *tensor = tensors[pointers.size()];
    std::string fault = fault_of(tensor, wanted);
    if (fault.empty() && tensor->device.device_id != tensors[0]->device.device_id)
      fault = "is on another device than the first tensor";
    if (!fault.empty())
      return (message = wanted.name + (" " + fault)).c_str();
    pointers.push_back(static_cast<const char *>(tensor->data) + tensor->byte_offset);
  }
  pointers.insert(pointers.end(), {weights, workspace});
  const cudaError_t error = enqueue(program, nullptr, pointers.data(), stream);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

} // namespace lockstep
