// Checks a compiled matmul against OpenBLAS, then times the two in turns. bench/run builds it.
#include "program.h"

#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void *allocate(size_t bytes) {
  void *buffer = NULL;
  if (posix_memalign(&buffer, LOCKSTEP_MATMUL_WORKSPACE_ALIGNMENT, bytes + 1) != 0) {
    fputs("not enough memory\n", stderr);
    exit(2);
  }
  return buffer;
}

// Sums of these are exact in any order, so the two results must be equal.
static float *smallIntegers(size_t count) {
  float *values = allocate(count * sizeof(float));
  for (size_t i = 0; i < count; ++i)
    values[i] = (float)(rand() % 15 - 7);
  return values;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fputs("usage: matmul M K N\n", stderr);
    return 2;
  }
  int m = atoi(argv[1]), k = atoi(argv[2]), n = atoi(argv[3]);
  size_t results = (size_t)m * n;
  float *a = smallIntegers((size_t)m * k), *b = smallIntegers((size_t)k * n);
  float *ours = smallIntegers(results), *theirs = smallIntegers(results);
  void *workspace = allocate(LOCKSTEP_MATMUL_WORKSPACE_BYTES);

  // Taking turns, and keeping the best, spreads other load on the machine over both.
  double ourBest = INFINITY, theirBest = INFINITY, end = now() + 2;
  for (int run = 0; run < 5 || now() < end; ++run) {
    double start = now();
    lockstep_matmul(a, b, ours, workspace);
    double middle = now();
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, theirs, n);
    theirBest = fmin(theirBest, now() - middle);
    ourBest = fmin(ourBest, middle - start);
  }

  for (size_t i = 0; i < results; ++i) {
    if (ours[i] != theirs[i]) {
      fprintf(stderr, "element [%zu, %zu] is %g, and OpenBLAS gives %g\n", i / n, i % n, ours[i],
              theirs[i]);
      return 1;
    }
  }
  char shape[40];
  snprintf(shape, sizeof shape, "%dx%dx%d", m, k, n);
  double gigaflop = 2e-9 * m * k * n;
  printf("%-18s %16.1f %16.1f %6.0f%%\n", shape, gigaflop / ourBest, gigaflop / theirBest,
         100 * theirBest / ourBest);
  return 0;
}
