// Times the program by both routes, and its products and convolutions beside cuBLAS and cuDNN.
//
//   nvcc -O3 --fmad=false -arch=sm_@ARCH@ bench.cu program.cu kernels.cu -lcublas -ldl -o bench
//
// Run it in this folder. cuDNN is used if its header and its library are found.
#include <cublas_v2.h>
#include <dlfcn.h>
#if __has_include(<cudnn.h>)
#include <cudnn.h>
#endif

#include <algorithm>
#include <cstring>
#include <random>

#include "lockstep_driver.h"
#include "program.h"

using namespace lockstep;
using Peer = lockstep_program::Peer;

/// The best of several, after one that warms up.
template <typename Work>
static double best_seconds(Work work) {
  constexpr int runs = 10;
  double best = seconds_of(work);
  for (int run = 0; run < runs; ++run)
    best = std::min(best, seconds_of(work));
  return best;
}

static size_t bytes_of(const std::string &type) {
  return type == "f64" ? 8 : type == "f32" ? 4 : type == "i8" ? 1 : 2;
}

/// Floats near one and random bytes. Other integers may be indices, so they are zero.
static void fill(void *to, size_t bytes, const std::string &type) {
  std::vector<uint16_t> words(bytes / 2 + 1);
  std::minstd_rand random;
  if (type == "i8" || type[0] == 'f' || type[0] == 'b')
    for (uint16_t &word : words)
      word = uint16_t(type == "i8" ? random() : (random() & 0x80ff) | 0x3f00);
  check(cudaMemcpy(to, words.data(), bytes, cudaMemcpyHostToDevice), "filling");
}

struct Operand {
  Operand(int64_t elements, const std::string &type) : data(allocate(elements * 8)) {
    fill(data, elements * bytes_of(type), type);
  }
  Operand(const Operand &) = delete;
  ~Operand() { cudaFree(data); }

  void *data;
};

/// Zero if cuBLAS does not take it. Sums are in the type that Lockstep's kernel has, and f32 stays
/// off the tensor cores.
static double time_cublas(const Peer &peer) {
  const std::string type = peer.type;
  const int batch = peer.sizes[0], m = peer.sizes[1], n = peer.sizes[2], k = peer.sizes[3];
  const bool is_integer = type == "i8", is_double = type == "f64";
  if (type[0] == 'i' && !is_integer)
    return 0;
  const cudaDataType factors = is_integer      ? CUDA_R_8I
                               : is_double     ? CUDA_R_64F
                               : type == "f32" ? CUDA_R_32F
                               : type == "f16" ? CUDA_R_16F
                                               : CUDA_R_16BF;
  const int64_t a_size = int64_t(m) * k, b_size = int64_t(k) * n, c_size = int64_t(m) * n;
  const Operand a(batch * a_size, type), b(batch * b_size, type), c(batch * c_size, type);
  const int32_t one_integer = 1;
  const float one_float = 1;
  const double one_double = 1, zero = 0;
  const void *one = is_integer  ? static_cast<const void *>(&one_integer)
                    : is_double ? static_cast<const void *>(&one_double)
                                : &one_float;
  cublasHandle_t handle;
  if (cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS)
    return 0;
  bool failed = false;
  // cuBLAS is column-major, and quick on bytes only with the terms of both factors together.
  const double seconds = best_seconds([&] {
    failed |= cublasGemmStridedBatchedEx(
                  handle, is_integer ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, one, b.data,
                  factors, is_integer ? k : n, b_size, a.data, factors, k, a_size, &zero, c.data,
                  is_integer ? CUDA_R_32I : factors, n, c_size, batch,
                  is_integer  ? CUBLAS_COMPUTE_32I
                  : is_double ? CUBLAS_COMPUTE_64F
                              : CUBLAS_COMPUTE_32F,
                  CUBLAS_GEMM_DEFAULT) != CUBLAS_STATUS_SUCCESS;
  });
  cublasDestroy(handle);
  return failed ? 0 : seconds;
}

/// Zero if cuDNN is missing or does not take it. It gets the padded image, in the layout that it
/// prefers, and the quickest of its algorithms.
static double time_cudnn(const Peer &peer) {
#ifdef CUDNN_MAJOR
  static void *library = dlopen(("libcudnn.so." + std::to_string(CUDNN_MAJOR)).c_str(), RTLD_NOW);
  const std::string type = peer.type;
  if (!library || (type != "f32" && type != "f16" && type != "bf16"))
    return 0;
#define CUDNN(NAME) reinterpret_cast<decltype(&cudnn##NAME)>(dlsym(library, "cudnn" #NAME))
  const std::vector<int> sizes(peer.sizes.begin(), peer.sizes.end());
  const int batch = sizes[0], channels = sizes[1], filters = sizes[2];
  // Each has the output's size, the filter's, the stride and the dilation.
  const int *y = &sizes[3], *x = &sizes[7];
  auto reach = [](const int *window) {
    return (window[0] - 1) * window[2] + (window[1] - 1) * window[3] + 1;
  };
  const Operand image(int64_t(batch) * channels * reach(y) * reach(x), type),
      weights(int64_t(filters) * channels * y[1] * x[1], type),
      output(int64_t(batch) * filters * y[0] * x[0], type);
  const bool is_single = type == "f32";
  const cudnnDataType_t element = is_single       ? CUDNN_DATA_FLOAT
                                  : type == "f16" ? CUDNN_DATA_HALF
                                                  : CUDNN_DATA_BFLOAT16;
  const cudnnTensorFormat_t layout = is_single ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC;
  cudnnHandle_t handle;
  cudnnTensorDescriptor_t from, to;
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t convolution;
  cudnnConvolutionFwdAlgoPerf_t best;
  int found = 0;
  if (CUDNN(Create)(&handle) || CUDNN(CreateTensorDescriptor)(&from) ||
      CUDNN(CreateTensorDescriptor)(&to) || CUDNN(CreateFilterDescriptor)(&filter) ||
      CUDNN(CreateConvolutionDescriptor)(&convolution) ||
      CUDNN(SetTensor4dDescriptor)(from, layout, element, batch, channels, reach(y), reach(x)) ||
      CUDNN(SetTensor4dDescriptor)(to, layout, element, batch, filters, y[0], x[0]) ||
      CUDNN(SetFilter4dDescriptor)(filter, element, layout, filters, channels, y[1], x[1]) ||
      CUDNN(SetConvolution2dDescriptor)(convolution, 0, 0, y[2], x[2], y[3], x[3],
                                        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT) ||
      CUDNN(SetConvolutionMathType)(convolution,
                                    is_single ? CUDNN_FMA_MATH : CUDNN_TENSOR_OP_MATH) ||
      CUDNN(FindConvolutionForwardAlgorithm)(handle, from, filter, convolution, to, 1, &found,
                                             &best) ||
      found < 1 || best.status != CUDNN_STATUS_SUCCESS)
    return 0;
  void *workspace = allocate(best.memory);
  const float one = 1, zero = 0;
  bool failed = false;
  const auto forward = CUDNN(ConvolutionForward);
  const double seconds = best_seconds([&] {
    failed |= forward(handle, &one, from, image.data, filter, weights.data, convolution, best.algo,
                      workspace, best.memory, &zero, to, output.data) != CUDNN_STATUS_SUCCESS;
  });
  cudaFree(workspace);
  CUDNN(Destroy)(handle);
  return failed ? 0 : seconds;
#else
  return 0;
#endif
}

/// The four kernels of Winograd's method stand for one convolution.
static size_t end_of_group(const lockstep_program &program, size_t first) {
  size_t end = first + 1;
  while (end < program.launches.size() && strstr(program.launches[first].name, "winograd") &&
         !strstr(program.launches[end - 1].name, "winograd_inverse"))
    ++end;
  return end;
}

int main() {
  const lockstep_program &program = LOCKSTEP_PROGRAM;
  const std::vector<void *> pointers = allocate(program);
  for (size_t i = 0; i < program.tensors.size(); ++i)
    fill(pointers[i], program.tensors[i].bytes, program.tensors[i].type);
  if (program.weights_bytes > 0)
    upload("weights.bin", pointers[program.tensors.size()], program.weights_bytes);
  void *const ptx = CUDART_VERSION >= 12080 ? load_library("kernels.ptx") : nullptr;

  auto time_launches = [&](void *library, size_t first, size_t end) {
    return best_seconds([&] {
      for (size_t i = first; i < end; ++i)
        check(enqueue(program.launches[i], library, pointers.data(), nullptr), "launching");
    });
  };
  auto report = [&](const char *name, size_t first, size_t end) {
    const double own = time_launches(nullptr, first, end);
    printf("%-44s %10.1f", name, 1e6 * own);
    ptx ? printf(" %10.1f", 1e6 * time_launches(ptx, first, end)) : printf(" %10s", "-");
    return own;
  };
  printf("%-44s %10s %10s  peer, and its time over that of the C++\n", "microseconds", "C++",
         "PTX");
  report("the whole program", 0, program.launches.size());
  printf("\n");
  for (size_t first = 0, end = 0; first < program.launches.size(); first = end) {
    end = end_of_group(program, first);
    const Peer &peer = program.launches[first].peer;
    const double own = report(program.launches[first].name, first, end);
    if (peer.kind) {
      const bool is_matmul = strcmp(peer.kind, "matmul") == 0;
      const double other = is_matmul ? time_cublas(peer) : time_cudnn(peer);
      printf("  %s", is_matmul ? "cuBLAS" : "cuDNN");
      other > 0 ? printf(" %.1f, %.0f%%", 1e6 * other, 100 * other / own) : printf(" did not run");
    }
    printf("\n");
  }
}
