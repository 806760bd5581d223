// A tensor in the host's memory, laid out as the kernels take it.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace lockstep {

/// Ends the program with a message. The exit codes are those of the `lockstep` command.
struct Failure : std::runtime_error {
  enum Code { Finding = 1, BadInput = 2, Unavailable = 3 };

  Failure(Code code, const std::string &message) : std::runtime_error(message), code(code) {}
  Code code;
};

using Shape = std::vector<size_t>;

/// Becomes whichever pointer a C function takes.
struct AnyPointer {
  template <typename Element>
  operator Element *() const {
    return static_cast<Element *>(address);
  }
  void *address;
};

/// Row-major and little-endian. An element takes the least power of two of bytes that holds it,
/// and its spare bits are zero.
class Tensor {
public:
  /// All zeros. `dtype` is as MLIR spells it, such as `i4` or `bf16`.
  Tensor(std::string name, std::string dtype, Shape shape);

  bool isFloat() const { return dtype[0] != 'i'; }
  size_t bytes() const { return size * elementBytes; }
  /// Aligned to 64 bytes.
  uint8_t *data() const { return storage.get(); }
  AnyPointer pointer() const { return {data()}; }
  uint8_t *element(size_t position) const { return data() + position * elementBytes; }

  /// Call after filling `data` from something that may have set the spare bits.
  void clearSpareBits();
  /// An element with its sign in the spare bits, as files hold it.
  std::vector<uint8_t> unpacked(size_t position) const;

  /// How `expected` differs, or nothing. Any NaN equals any other, and a float may be off by
  /// `tolerance` times the largest finite magnitude in `expected`.
  std::string differenceFrom(const Tensor &expected, double tolerance) const;

  std::string name;
  std::string dtype;
  Shape shape;
  size_t size = 1;
  size_t bits;
  size_t elementBytes = 1;

private:
  double floatAt(size_t position) const;
  std::string textAt(size_t position) const;

  std::unique_ptr<uint8_t, decltype(&std::free)> storage{nullptr, std::free};
};

/// Such as `2, 3`.
std::string commaSeparated(const Shape &numbers);

} // namespace lockstep
