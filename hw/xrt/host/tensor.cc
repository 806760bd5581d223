#include "tensor.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace lockstep {

Tensor::Tensor(std::string name, std::string dtype, Shape shape)
    : name(std::move(name)), dtype(std::move(dtype)), shape(std::move(shape)) {
  const std::string &type = this->dtype;
  bits = type == "index" ? 64 : std::stoul(type.substr(type.find_first_of("0123456789")));
  while (8 * elementBytes < bits)
    elementBytes *= 2;
  for (size_t extent : this->shape)
    size *= extent;
  size_t room = (bytes() / 64 + 1) * 64;
  storage.reset(static_cast<uint8_t *>(std::aligned_alloc(64, room)));
  if (!storage)
    throw Failure(Failure::Unavailable, "the host has no memory for " + this->name);
  std::memset(data(), 0, room);
}

/// The bits of one of an element's bytes that hold its value.
static uint8_t usedBits(size_t bits, size_t byte) {
  return (1U << std::min<size_t>(8, bits - std::min(bits, 8 * byte))) - 1;
}

void Tensor::clearSpareBits() {
  if (bits != 8 * elementBytes)
    for (size_t byte = 0; byte < bytes(); ++byte)
      data()[byte] &= usedBits(bits, byte % elementBytes);
}

std::vector<uint8_t> Tensor::unpacked(size_t position) const {
  std::vector<uint8_t> value(element(position), element(position + 1));
  // NumPy has no sign for a boolean, or for the raw records that hold over 64 bits.
  if (bits > 1 && bits <= 64 && (value[(bits - 1) / 8] >> (bits - 1) % 8 & 1) != 0)
    for (size_t byte = 0; byte < elementBytes; ++byte)
      value[byte] |= ~usedBits(bits, byte);
  return value;
}

double Tensor::floatAt(size_t position) const {
  uint64_t pattern = 0;
  std::memcpy(&pattern, element(position), elementBytes);
  int exponentBits = dtype == "f16" ? 5 : dtype == "f64" ? 11 : 8;
  int fractionBits = static_cast<int>(bits) - 1 - exponentBits;
  int highest = (1 << exponentBits) - 1;
  int exponent = static_cast<int>(pattern >> fractionBits) & highest;
  uint64_t one = uint64_t(1) << fractionBits;
  uint64_t fraction = pattern & (one - 1);
  double magnitude = std::ldexp(exponent == 0 ? fraction : one + fraction,
                                std::max(exponent, 1) - highest / 2 - fractionBits);
  if (exponent == highest)
    magnitude = fraction == 0 ? INFINITY : NAN;
  return pattern >> (bits - 1) != 0 ? -magnitude : magnitude;
}

std::string Tensor::textAt(size_t position) const {
  char text[32];
  if (isFloat()) {
    std::snprintf(text, sizeof text, "%.*g", bits == 64 ? 17 : 9, floatAt(position));
    return text;
  }
  std::vector<uint8_t> value = unpacked(position);
  if (bits <= 64) {
    int64_t whole = value.back() >= 0x80 ? -1 : 0;
    std::memcpy(&whole, value.data(), value.size());
    return std::to_string(whole);
  }
  std::string digits;
  for (uint8_t byte : value) {
    std::snprintf(text, sizeof text, "%02x", byte);
    digits.insert(0, text);
  }
  return "0x" + digits;
}

std::string Tensor::differenceFrom(const Tensor &expected, double tolerance) const {
  double largest = 0;
  for (size_t position = 0; isFloat() && position < size; ++position)
    if (double value = expected.floatAt(position); std::isfinite(value))
      largest = std::max(largest, std::abs(value));
  auto agrees = [&](size_t position) {
    if (std::memcmp(element(position), expected.element(position), elementBytes) == 0)
      return true;
    if (!isFloat())
      return false;
    double found = floatAt(position);
    double wanted = expected.floatAt(position);
    return (std::isnan(found) && std::isnan(wanted)) ||
           (tolerance > 0 && std::abs(found - wanted) <= tolerance * largest);
  };

  size_t wrong = 0;
  size_t first = 0;
  for (size_t position = 0; position < size; ++position)
    if (!agrees(position) && wrong++ == 0)
      first = position;
  if (wrong == 0)
    return "";
  Shape index = shape;
  for (size_t dimension = shape.size(), rest = first; dimension-- > 0; rest /= shape[dimension])
    index[dimension] = rest % shape[dimension];
  return std::to_string(wrong) + " of " + std::to_string(size) + " elements differ; [" +
         commaSeparated(index) + "] is " + textAt(first) + ", and " + expected.textAt(first) +
         " was expected";
}

std::string commaSeparated(const Shape &numbers) {
  std::string list;
  for (size_t number : numbers)
    list += (list.empty() ? "" : ", ") + std::to_string(number);
  return list;
}

} // namespace lockstep
