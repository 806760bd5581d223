// Deep networks, where rounding has many layers in which to grow.
#pragma once

#include <cstdint>
#include <string>

namespace lockstep::bench {

/// 8 to 24 residual blocks, each a dense layer, a normalization and an activation. The weights are
/// arguments. `kind` is a float type, `stepped` for f32 with activations rounded to a grid, or `i8`
/// for a quantized network with sums in i32.
std::string deepNetwork(uint64_t seed, const std::string &kind);

} // namespace lockstep::bench
