// What the lanes of a warp do together: shuffles and the tensor cores' instructions.
#pragma once

#include "emulated_threads.h"

#include <cmath>

namespace lockstep::emulated {

inline float half_value(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? float(fraction) * 0x1p-24f
                                     : float(fraction + 1024) * float(1 << exponent) * 0x1p-25f;
  return bits >> 15 ? -size : size;
}

/// To nearest, with ties to even.
inline uint16_t half_bits(float x) {
  const uint16_t sign = std::signbit(x) ? 0x8000 : 0;
  const float size = std::fabs(x);
  if (!(size < 65520))
    return sign | (size == size ? 0x7c00 : 0x7e00);
  const int exponent = size < 0x1p-14f ? -14 : std::ilogb(size);
  // A fraction that rounds up to two carries into the exponent.
  return sign |
         uint16_t(((exponent + 14) << 10) + int(std::nearbyint(std::ldexp(size, 10 - exponent))));
}

/// Each lane brings its `own`, and `act` gets all 32.
template <typename Own, typename Act>
void meet_warp(Own &own, Act act) {
  static struct {
    Meeting meeting;
    Own *lanes[warp_size];
  } warps[most_threads / warp_size];
  auto &warp = warps[block.running->thread / warp_size];
  warp.lanes[block.running->thread % warp_size] = &own;
  meet(warp.meeting, warp_size, [&] { act(warp.lanes); });
}

LOCKSTEP_EXPORTED uint32_t lockstep_shuffle_xor(uint32_t value, int bits) {
  struct Lane {
    uint32_t given, taken;
    int bits;
  } own{value, 0, bits};
  meet_warp(own, [](Lane **lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane)
      lanes[lane]->taken = lanes[(lane ^ lanes[lane]->bits) % warp_size]->given;
  });
  return own.taken;
}

LOCKSTEP_EXPORTED void lockstep_load_matrices(uint32_t *words, const void *line, int matrices,
                                              int transposes) {
  struct Lane {
    uint32_t *words;
    const void *line;
  } own{words, line};
  meet_warp(own, [=](Lane **lanes) {
    for (int matrix = 0; matrix < matrices; ++matrix) {
      uint16_t elements[8][8];
      for (int row = 0; row < 8; ++row) {
        require_aligned(lanes[8 * matrix + row]->line, 16);
        memcpy(elements[row], lanes[8 * matrix + row]->line, 16);
      }
      auto at = [&](unsigned row, unsigned column) -> uint32_t {
        return transposes ? elements[column][row] : elements[row][column];
      };
      for (unsigned lane = 0; lane < warp_size; ++lane)
        lanes[lane]->words[matrix] = at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1)
                                                                      << 16;
    }
  });
}

enum Factors { halves, bfloats, bytes };

inline double factor_in(uint32_t word, int position, int kind) {
  if (kind == bytes)
    return int8_t(word >> 8 * position);
  if (kind == halves)
    return half_value(uint16_t(word >> 16 * position));
  const uint32_t wide = word >> 16 * position << 16;
  float value;
  memcpy(&value, &wide, 4);
  return value;
}

/// `words` has the lane's four of the rows, then its two of the columns. A GPU's sum of floats is
/// its own; this one is in f64, and rounds once.
LOCKSTEP_EXPORTED void lockstep_multiply_matrices(void *sums, const uint32_t *words, int kind) {
  struct Lane {
    void *sums;
    const uint32_t *words;
  } own{sums, words};
  meet_warp(own, [=](Lane **lanes) {
    const int in_word = kind == bytes ? 4 : 2;
    double rows[16][32], columns[32][8];
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (int word = 0; word < 6; ++word) {
        for (int position = 0; position < in_word; ++position) {
          const int term = (lane % 4 + (word < 4 ? word / 2 : word - 4) * 4) * in_word + position;
          (word < 4 ? rows[lane / 4 + word % 2 * 8][term] : columns[term][lane / 4]) =
              factor_in(lanes[lane]->words[word], position, kind);
        }
      }
    }
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (int place = 0; place < 4; ++place) {
        int32_t &whole = static_cast<int32_t *>(lanes[lane]->sums)[place];
        float &real = static_cast<float *>(lanes[lane]->sums)[place];
        double sum = kind == bytes ? double(whole) : double(real);
        for (int term = 0; term < 8 * in_word; ++term)
          sum += rows[lane / 4 + place / 2 * 8][term] * columns[term][lane % 4 * 2 + place % 2];
        if (kind == bytes)
          whole = int32_t(int64_t(sum));
        else
          real = float(sum);
      }
    }
  });
}

} // namespace lockstep::emulated
