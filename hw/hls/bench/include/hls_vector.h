// Lockstep's stand-in for the vendor's vector: lanes that move as one word.
#pragma once

#include <stddef.h>

namespace hls {

template <typename T, size_t Lanes>
class vector {
public:
  vector() = default;
  vector(const T &every) {
    for (T &lane : lanes)
      lane = every;
  }

  T &operator[](size_t lane) { return lanes[lane]; }
  const T &operator[](size_t lane) const { return lanes[lane]; }

private:
  T lanes[Lanes];
};

} // namespace hls
