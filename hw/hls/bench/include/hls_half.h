// Lockstep's stand-in for the vendor's half: IEEE 754 binary16, with subnormals. Arithmetic on it
// is a float's, rounded by the conversion back.
#pragma once

#include <stdint.h>
#include <string.h>

class half {
public:
  half() = default;

  half(float x) {
    const uint32_t size = pattern(x) & 0x7fffffff;
    uint32_t rounded = 0x7c00;
    if (size > 0x7f800000)
      rounded = 0x7e00;
    else if (size < pattern(1.0f / 16384))
      // Beside one half, a float's last digit is that of a subnormal, so this sum rounds to it.
      rounded = pattern(number(size) + 0.5f) - pattern(0.5f);
    else if (size < pattern(65520.0f))
      rounded = (size - rebias + 0xfff + (size >> 13 & 1)) >> 13;
    bits = uint16_t((pattern(x) >> 16 & 0x8000) | rounded);
  }

  operator float() const {
    const uint32_t size = bits & 0x7fff;
    const uint32_t wide = size < 0x400    ? pattern(float(size) / 16777216)
                          : size < 0x7c00 ? (size << 13) + rebias
                                          : size << 13 | 0x7f800000;
    return number(uint32_t(bits & 0x8000) << 16 | wide);
  }

private:
  static constexpr uint32_t rebias = (127 - 15) << 23;

  static uint32_t pattern(float x) {
    uint32_t result;
    memcpy(&result, &x, sizeof(x));
    return result;
  }
  static float number(uint32_t x) {
    float result;
    memcpy(&result, &x, sizeof(x));
    return result;
  }

  uint16_t bits;
};
