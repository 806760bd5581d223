// One value in many lanes, for code that runs iterations side by side.
#pragma once

#include "semantics/interp/engine/Storage.h"

namespace lockstep::interp {

/// A few rows of this many lanes fit the first-level cache.
inline constexpr int64_t longRow = 1024;

struct Row {
  Lanes lanes; ///< Its own, or directly those of a buffer.
  int64_t elementBytes = 0;
  Lanes own;
  std::vector<uint8_t> storage;

  void reserve(int64_t count) {
    size_t bytes = count * elementBytes;
    storage.resize(std::max(storage.size(), 2 * bytes + cacheLine));
    own.data = alignToCacheLine(storage.data());
    own.marks = own.data + bytes;
  }
  /// Copies a box of elements, in row-major order.
  void gather(Window from, llvm::ArrayRef<int64_t> sizes, llvm::ArrayRef<int64_t> rowStrides) {
    lanes = {own.data, from.first.marks ? own.marks : nullptr};
    copyWindow({lanes, rowStrides}, from, sizes, elementBytes);
  }
  void repeat(Lanes element, int64_t count) { gather({element, int64_t(0)}, count, 1); }
  void copy(Lanes from, int64_t count) {
    lanes = {own.data, from.marks ? own.marks : nullptr};
    std::memcpy(own.data, from.data, count * elementBytes);
    if (from.marks)
      std::memcpy(own.marks, from.marks, count * elementBytes);
  }

  /// Sets a lane of `count`, after `lanes` has been set to `{own.data}`.
  void setLane(int64_t lane, int64_t count, const void *data, Mark mark) {
    copyBytes(lanes.data + lane * elementBytes, data, elementBytes);
    if (mark && !lanes.marks)
      std::memset(lanes.marks = own.marks, 0, count * elementBytes);
    if (mark)
      std::memset(lanes.marks + lane * elementBytes, mark, elementBytes);
  }
  /// A lane of a row of indices. Sets `mark` if it is the first that is undefined.
  int64_t indexAt(int64_t lane, Mark &mark) const {
    if (lanes.marks && !mark)
      mark = firstMark(lanes.marks + lane * 8, 8);
    return reinterpret_cast<const int64_t *>(lanes.data)[lane];
  }
};

} // namespace lockstep::interp
