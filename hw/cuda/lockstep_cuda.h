// What kernels call: arithmetic that means what the IR meant, wide loads, and the tensor cores.
#pragma once

#include <stdio.h>

#include "lockstep_types.h"
// It needs the types above.
#include "lockstep_floats.h"

namespace lockstep {

LOCKSTEP_FUNCTION void require(bool holds, const char *message) {
  if (!holds) {
    printf("assertion failed: %s\n", message);
    __trap();
  }
}

template <typename F>
LOCKSTEP_FUNCTION F remainder_of(F a, F b) {
  return F(std::fmod(widen(a), widen(b)));
}

template <typename T>
LOCKSTEP_FUNCTION T count_ones(T x) {
  return wrap<T>(__popcll(as_unsigned(x)));
}

template <typename T>
LOCKSTEP_FUNCTION T leading_zeros(T x) {
  return wrap<T>(__clzll((long long)as_unsigned(x)) - (64 - Integer<T>::bits));
}

template <typename T>
LOCKSTEP_FUNCTION T trailing_zeros(T x) {
  const uint64_t bits = as_unsigned(x);
  return wrap<T>(bits == 0 ? Integer<T>::bits : __popcll(~bits & (bits - 1)));
}

// Lanes. One instruction moves them all, so their address is a multiple of their size.

template <int Bytes>
using Words = std::conditional_t<
    Bytes == 16, uint4,
    std::conditional_t<Bytes == 8, uint2, std::conditional_t<Bytes == 4, uint32_t, uint16_t>>>;

template <int Bytes, typename T>
LOCKSTEP_FUNCTION T *aligned(T *address) {
#ifndef __CUDACC__
  emulated::require_aligned(address, Bytes);
#endif
  return address;
}

template <typename T, int Count>
LOCKSTEP_FUNCTION void load_lanes(T (&lanes)[Count], const T *from) {
  using All = Words<sizeof(lanes)>;
  const All all = *reinterpret_cast<const All *>(aligned<sizeof(lanes)>(from));
  memcpy(static_cast<void *>(lanes), &all, sizeof(all));
}

template <typename T, int Count>
LOCKSTEP_FUNCTION void store_lanes(T *to, const T (&lanes)[Count]) {
  Words<sizeof(lanes)> all;
  memcpy(&all, lanes, sizeof(all));
  *reinterpret_cast<Words<sizeof(lanes)> *>(aligned<sizeof(lanes)>(to)) = all;
}

template <typename T, int Count>
LOCKSTEP_FUNCTION void copy_lanes(T (&to)[Count], const T (&from)[Count]) {
  memcpy(static_cast<void *>(to), from, sizeof(to));
}

// Tensor cores. All 32 lanes of a warp call these together.

/// Loads matrices of 8 lines by 16 bytes from shared memory. Each lane names one line, and gets
/// four bytes of each matrix.
template <bool Transposes, typename T, int Count>
LOCKSTEP_FUNCTION void load_matrices(T (&fragment)[Count], const T *line) {
  constexpr int matrices = sizeof(fragment) / 4;
  uint32_t words[4];
#ifdef __CUDACC__
  const uint32_t address = uint32_t(__cvta_generic_to_shared(line));
#define LOCKSTEP_LOAD(FORM, RESULTS)                                                               \
  asm volatile("ldmatrix.sync.aligned.m8n8." FORM ".shared.b16 " RESULTS ", [%4];"                 \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])                    \
               : "r"(address)                                                                      \
               : "memory")
  if constexpr (matrices == 4 && Transposes)
    LOCKSTEP_LOAD("x4.trans", "{%0, %1, %2, %3}");
  else if constexpr (matrices == 4)
    LOCKSTEP_LOAD("x4", "{%0, %1, %2, %3}");
  else if constexpr (matrices == 2 && Transposes)
    LOCKSTEP_LOAD("x2.trans", "{%0, %1}");
  else if constexpr (matrices == 2)
    LOCKSTEP_LOAD("x2", "{%0, %1}");
  else if constexpr (Transposes)
    LOCKSTEP_LOAD("x1.trans", "{%0}");
  else
    LOCKSTEP_LOAD("x1", "{%0}");
#undef LOCKSTEP_LOAD
#else
  emulated::lockstep_load_matrices(words, line, matrices, Transposes);
#endif
  memcpy(static_cast<void *>(fragment), words, sizeof(fragment));
}

/// Adds the product of 16 rows and 8 columns, each of 32 bytes.
template <typename Sum, typename T, int Count>
LOCKSTEP_FUNCTION void add_matrix_product(Sum (&sums)[4], const T (&rows)[2 * Count],
                                          const T (&columns)[Count]) {
  uint32_t words[6];
  memcpy(words, rows, 16);
  memcpy(words + 4, columns, 8);
#ifdef __CUDACC__
#define LOCKSTEP_MULTIPLY(FORM, SUM)                                                               \
  asm volatile("mma.sync.aligned." FORM " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "          \
               "{%0, %1, %2, %3};"                                                                 \
               : SUM(sums[0]), SUM(sums[1]), SUM(sums[2]), SUM(sums[3])                            \
               : "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(words[4]),        \
                 "r"(words[5]))
  if constexpr (std::is_same_v<T, half>)
    LOCKSTEP_MULTIPLY("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  else if constexpr (std::is_same_v<T, bf16>)
    LOCKSTEP_MULTIPLY("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  else
    LOCKSTEP_MULTIPLY("m16n8k32.row.col.s32.s8.s8.s32", "+r");
#undef LOCKSTEP_MULTIPLY
#else
  emulated::lockstep_multiply_matrices(sums, words,
                                       std::is_same_v<T, half>   ? emulated::halves
                                       : std::is_same_v<T, bf16> ? emulated::bfloats
                                                                 : emulated::bytes);
#endif
}

} // namespace lockstep
