// Memory, and which of its bytes are undefined.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

namespace lockstep::interp {

/// Every byte of data has a mark: zero if it is defined, else a name for the op that left it not.
using Mark = uint8_t;
using Extents = llvm::SmallVector<int64_t, 6>;

/// Bytes and their marks. Null marks mean that all are defined.
struct Lanes {
  uint8_t *data = nullptr;
  Mark *marks = nullptr;

  Lanes operator+(int64_t bytes) const { return {data + bytes, marks ? marks + bytes : nullptr}; }
};

/// The first mark that is not zero, or zero. `marks` may be null.
Mark firstMark(const Mark *marks, int64_t count);

/// `memcpy`, without a call for the sizes of scalars and machine vectors.
inline void copyBytes(void *to, const void *from, size_t bytes) {
  if (bytes == 4)
    std::memcpy(to, from, 4);
  else if (bytes == 8)
    std::memcpy(to, from, 8);
  else if (bytes == 32)
    std::memcpy(to, from, 32);
  else if (bytes == 1)
    std::memcpy(to, from, 1);
  else
    std::memmove(to, from, bytes);
}

inline constexpr size_t cacheLine = 64;
inline uint8_t *alignToCacheLine(void *memory) {
  return static_cast<uint8_t *>(memory) + -reinterpret_cast<uintptr_t>(memory) % cacheLine;
}

/// Elements laid out with strides, which count elements.
struct Window {
  Lanes first;
  llvm::ArrayRef<int64_t> strides;
};

/// Copies the data, and the marks if `to` has room for them.
void copyWindow(Window to, Window from, llvm::ArrayRef<int64_t> sizes, int64_t elementBytes);
bool hasMarks(Window window, llvm::ArrayRef<int64_t> sizes, int64_t elementBytes);

Extents rowMajorStrides(llvm::ArrayRef<int64_t> sizes);
/// Saturates instead of overflowing.
int64_t elementCount(llvm::ArrayRef<int64_t> sizes);
/// Steps to the next point in row-major order. After the last it gives false, and zeros.
bool advance(llvm::MutableArrayRef<int64_t> point, llvm::ArrayRef<int64_t> sizes);

enum class Access : uint8_t { Read, Write, Atomic };

/// For each kind of access, a `RaceDetector`'s stamp for every `grain` bytes of a buffer.
struct History {
  int64_t grain = 0;
  std::array<std::vector<uint64_t>, 3> stamps;
};

/// One allocation.
class Buffer : public llvm::RefCountedBase<Buffer> {
public:
  /// Zeros, each with `mark`. `account` counts the bytes for as long as they are held.
  Buffer(int64_t bytes, Mark mark, int64_t &account);
  /// A constant in memory that outlives it, and is not counted.
  Buffer(llvm::ArrayRef<char> constant, int64_t &account);
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { release(nullptr); }

  int64_t size() const { return byteCount; }
  Lanes lanes() const { return storage; }
  bool holds(int64_t at, int64_t bytes) const { return at >= 0 && at <= byteCount - bytes; }

  void write(int64_t at, Lanes from, int64_t bytes) {
    copyBytes(storage.data + at, from.data, bytes);
    if (storage.marks || from.marks)
      writeMarks(at, from.marks, bytes);
  }
  void write(int64_t at, llvm::ArrayRef<int64_t> strides, Window from,
             llvm::ArrayRef<int64_t> sizes, int64_t elementBytes);

  /// Gives the memory back. `why` completes "this accesses memory that ...".
  void release(const char *why);
  void swapContents(Buffer &other);

  const char *whyReleased = nullptr;
  bool isConstant = false;
  bool isFreeable = false;
  bool isMemory = false; ///< Whether it is changed in place, unlike a tensor.
  uint64_t birth = 0;    ///< On the `RaceDetector`'s clock.
  History history;
  bool isShared = false; ///< Whether each block of a GPU kernel has its own.
  int32_t shadow = -1;   ///< Its number among those that the running launch watches.
  uint64_t address = 0;  ///< Zero until a pointer to it is needed.

private:
  void writeMarks(int64_t at, const Mark *marks, int64_t bytes);
  void requireMarks();
  /// Drops the marks once all are zero, so that finished buffers cost nothing to track.
  void settle();

  void *allocation = nullptr;
  Lanes storage;
  int64_t byteCount = 0;
  int64_t witness = 0; ///< A byte that was undefined when last looked at.
  int64_t &account;
};

using BufferRef = llvm::IntrusiveRefCntPtr<Buffer>;

/// A memref or a tensor. A tensor covers its whole buffer in row-major order, and changes it only
/// while nothing else refers to it.
struct View {
  BufferRef buffer;
  int64_t elementBytes = 1;
  int64_t base = 0;   ///< In bytes: where the memref's aligned pointer points.
  int64_t offset = 0; ///< In elements, like the strides.
  Extents sizes;
  Extents strides;

  int64_t firstByte() const { return base + offset * elementBytes; }
  Window window() const { return {buffer->lanes() + firstByte(), strides}; }
  void write(Window from) const { buffer->write(firstByte(), strides, from, sizes, elementBytes); }
  /// Sets every element to the one at `element`.
  void fill(Lanes element) const { write({element, Extents(sizes.size(), 0)}); }
  void reshape(llvm::ArrayRef<int64_t> shape) {
    sizes.assign(shape.begin(), shape.end());
    strides = rowMajorStrides(sizes);
  }
  /// Whether no two elements share a place. May give false for dimensions that interleave.
  bool isInjective() const;
  /// Whether the two have a byte between their first and last in common.
  bool mayOverlap(const View &other) const;
};

} // namespace lockstep::interp
