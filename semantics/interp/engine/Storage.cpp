#include "semantics/interp/engine/Storage.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemAlloc.h"

#include <algorithm>

#ifdef __x86_64__
#define LOCKSTEP_FOR_EACH_CPU __attribute__((target_clones("avx2", "default")))
#else
#define LOCKSTEP_FOR_EACH_CPU
#endif

using llvm::ArrayRef;

namespace lockstep::interp {

static int64_t findMark(const Mark *marks, int64_t from, int64_t to) {
  for (uint64_t word = 0; from + 8 <= to; from += 8) {
    std::memcpy(&word, marks + from, 8);
    if (word)
      break;
  }
  while (from < to && !marks[from])
    ++from;
  return from;
}

Mark firstMark(const Mark *marks, int64_t count) {
  int64_t at = marks ? findMark(marks, 0, count) : count;
  return at < count ? marks[at] : 0;
}

namespace {
/// One loop of a copy, with strides in bytes.
struct CopyLoop {
  int64_t trips, to, from;
};
using CopyLoops = llvm::SmallVector<CopyLoop, 8>;
} // namespace

/// As few loops as visit the same elements, and at least two. None if there is no element.
static CopyLoops planCopy(ArrayRef<int64_t> to, ArrayRef<int64_t> from, ArrayRef<int64_t> sizes,
                          int64_t bytes) {
  CopyLoops loops;
  for (size_t i = 0; i < sizes.size(); ++i) {
    CopyLoop loop{sizes[i], to[i] * bytes, from[i] * bytes};
    if (loop.trips <= 0)
      return {};
    if (loop.trips == 1)
      continue;
    if (!loops.empty() && loops.back().to == loop.to * loop.trips &&
        loops.back().from == loop.from * loop.trips)
      loop.trips *= loops.pop_back_val().trips;
    loops.push_back(loop);
  }
  while (loops.size() < 2)
    loops.insert(loops.begin(), {1, bytes, bytes});
  return loops;
}

template <typename T>
[[gnu::always_inline]] static inline void copyRun(uint8_t *to, const uint8_t *from, CopyLoop run) {
  if (run.from == 0 && run.to == sizeof(T)) {
    T value;
    std::memcpy(&value, from, sizeof(T));
    for (int64_t i = 0; i < run.trips; ++i)
      std::memcpy(to + i * sizeof(T), &value, sizeof(T));
    return;
  }
#pragma clang loop vectorize(disable)
  for (int64_t i = 0; i < run.trips; ++i)
    std::memcpy(to + i * run.to, from + i * run.from, sizeof(T));
}

LOCKSTEP_FOR_EACH_CPU
static void copyPlane(uint8_t *to, const uint8_t *from, CopyLoop rows, CopyLoop run,
                      int64_t bytes) {
  for (int64_t row = 0; row < rows.trips; ++row, to += rows.to, from += rows.from) {
    if (run.to == bytes && run.from == bytes)
      copyBytes(to, from, run.trips * bytes);
    else if (bytes == 4)
      copyRun<uint32_t>(to, from, run);
    else if (bytes == 1)
      copyRun<uint8_t>(to, from, run);
    else if (bytes == 2)
      copyRun<uint16_t>(to, from, run);
    else if (bytes == 8)
      copyRun<uint64_t>(to, from, run);
    else
      for (int64_t i = 0; i < run.trips; ++i)
        std::memmove(to + i * run.to, from + i * run.from, bytes);
  }
}

static void copyNest(uint8_t *to, const uint8_t *from, ArrayRef<CopyLoop> loops, int64_t bytes) {
  if (loops.size() == 2)
    return copyPlane(to, from, loops[0], loops[1], bytes);
  for (int64_t i = 0; i < loops[0].trips; ++i)
    copyNest(to + i * loops[0].to, from + i * loops[0].from, loops.drop_front(), bytes);
}

/// Calls `visit` on each contiguous stretch of the destination, until it gives true.
template <typename Visit>
static bool anyStretch(Mark *at, ArrayRef<CopyLoop> loops, int64_t bytes, Visit visit) {
  if (loops.empty())
    return visit(at, bytes);
  if (loops.size() == 1 && loops[0].to == bytes)
    return visit(at, loops[0].trips * bytes);
  for (int64_t i = 0; i < loops[0].trips; ++i)
    if (anyStretch(at + i * loops[0].to, loops.drop_front(), bytes, visit))
      return true;
  return false;
}

void copyWindow(Window to, Window from, ArrayRef<int64_t> sizes, int64_t elementBytes) {
  CopyLoops loops = planCopy(to.strides, from.strides, sizes, elementBytes);
  if (loops.empty())
    return;
  copyNest(to.first.data, from.first.data, loops, elementBytes);
  if (to.first.marks && from.first.marks)
    copyNest(to.first.marks, from.first.marks, loops, elementBytes);
  else if (to.first.marks)
    anyStretch(to.first.marks, loops, elementBytes, [](Mark *at, int64_t count) {
      std::memset(at, 0, count);
      return false;
    });
}

bool hasMarks(Window window, ArrayRef<int64_t> sizes, int64_t elementBytes) {
  if (!window.first.marks)
    return false;
  CopyLoops loops = planCopy(window.strides, window.strides, sizes, elementBytes);
  return !loops.empty() && anyStretch(window.first.marks, loops, elementBytes, firstMark);
}

Extents rowMajorStrides(ArrayRef<int64_t> sizes) {
  Extents strides(sizes.size(), 1);
  for (size_t i = sizes.size(); i > 1; --i)
    llvm::MulOverflow(strides[i - 1], sizes[i - 1], strides[i - 2]);
  return strides;
}

int64_t elementCount(ArrayRef<int64_t> sizes) {
  int64_t count = 1;
  for (int64_t size : sizes)
    if (llvm::MulOverflow(count, size, count))
      count = INT64_MAX;
  return count;
}

bool advance(llvm::MutableArrayRef<int64_t> point, ArrayRef<int64_t> sizes) {
  for (size_t i = point.size(); i-- > 0;) {
    if (++point[i] < sizes[i])
      return true;
    point[i] = 0;
  }
  return false;
}

Buffer::Buffer(int64_t bytes, Mark mark, int64_t &account) : byteCount(bytes), account(account) {
  account += bytes;
  allocation = llvm::safe_calloc(bytes + cacheLine, 1);
  storage.data = alignToCacheLine(allocation);
  if (mark && bytes) {
    storage.marks = static_cast<Mark *>(llvm::safe_malloc(bytes));
    std::memset(storage.marks, mark, bytes);
  }
}

Buffer::Buffer(ArrayRef<char> constant, int64_t &account)
    : isConstant(true), storage{reinterpret_cast<uint8_t *>(const_cast<char *>(constant.data()))},
      byteCount(std::ssize(constant)), account(account) {}

void Buffer::release(const char *why) {
  account -= allocation ? byteCount : 0;
  std::free(std::exchange(allocation, nullptr));
  std::free(storage.marks);
  storage = {};
  history = {};
  byteCount = witness = 0;
  whyReleased = why;
}

void Buffer::swapContents(Buffer &other) {
  std::swap(allocation, other.allocation);
  std::swap(storage, other.storage);
  std::swap(byteCount, other.byteCount);
  std::swap(witness, other.witness);
  std::swap(whyReleased, other.whyReleased);
}

void Buffer::requireMarks() {
  if (!storage.marks)
    storage.marks = static_cast<Mark *>(llvm::safe_calloc(byteCount, 1));
}

void Buffer::settle() {
  if (!storage.marks || storage.marks[witness])
    return;
  int64_t next = findMark(storage.marks, witness, byteCount);
  if (next == byteCount)
    next = findMark(storage.marks, 0, witness);
  if (next == witness) {
    std::free(storage.marks);
    storage.marks = nullptr;
  }
  witness = next;
}

void Buffer::writeMarks(int64_t at, const Mark *marks, int64_t bytes) {
  if (firstMark(marks, bytes)) {
    requireMarks();
    std::memmove(storage.marks + at, marks, bytes);
  } else if (storage.marks) {
    std::memset(storage.marks + at, 0, bytes);
    settle();
  }
}

void Buffer::write(int64_t at, ArrayRef<int64_t> strides, Window from, ArrayRef<int64_t> sizes,
                   int64_t elementBytes) {
  if (!storage.marks && hasMarks(from, sizes, elementBytes))
    requireMarks();
  copyWindow({storage + at, strides}, from, sizes, elementBytes);
  settle();
}

bool View::isInjective() const {
  llvm::SmallVector<std::pair<int64_t, int64_t>, 6> dimensions;
  for (auto [size, stride] : llvm::zip(sizes, strides))
    if (size > 1)
      dimensions.emplace_back(std::abs(stride), size);
  llvm::sort(dimensions);
  int64_t span = 1;
  for (auto [stride, size] : dimensions) {
    if (stride < span)
      return false;
    span += stride * (size - 1);
  }
  return true;
}

/// The first byte of the view, and the one past its last.
static std::pair<int64_t, int64_t> byteRange(const View &view) {
  std::pair range{view.firstByte(), view.firstByte() + view.elementBytes};
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    (stride < 0 ? range.first : range.second) += (size - 1) * stride * view.elementBytes;
  return range;
}

bool View::mayOverlap(const View &other) const {
  if (buffer != other.buffer)
    return false;
  auto [first, end] = byteRange(*this);
  auto [otherFirst, otherEnd] = byteRange(other);
  return first < otherEnd && otherFirst < end;
}

} // namespace lockstep::interp
