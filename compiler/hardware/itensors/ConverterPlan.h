// The buffer that a converter needs, and where its tiles lie in it.
#pragma once

#include "compiler/hardware/itensors/Order.h"

namespace lockstep::hardware {

struct ConverterPlan {
  /// Blocks that overlap along one dimension: each is the one before it, moved on by a slab.
  struct Window {
    unsigned dimension = 0;
    int64_t slab = 0;  ///< Its thickness.
    int64_t slabs = 0; ///< In a block.
    int64_t lead = 0;  ///< The slabs of padding before the source's first.
  };

  /// The converter's two orders, with a loop split in two where that lets them share it.
  Order from, to;
  /// One block for each iteration of the outer loops that both share. A window's loop is the last.
  Order blocks;
  std::optional<Window> window;
  /// What to add to a tile's offset, with the shared counters at 0, for its place in the block.
  Extents writeShift, readShift;

  /// `padLow` is the source's offset in the result's tensor; empty means none.
  static ConverterPlan of(const Order &from, const Order &to, llvm::ArrayRef<int64_t> padLow = {});

  /// The elements of the buffer, both halves included.
  int64_t storedElements() const;
  /// The share of the source's tokens that must arrive before the first can leave.
  double lag() const;
};

/// The length of a ring in which one block of a window is filled while another is drained. Where
/// the window starts again, the two share nothing.
inline int64_t ringRows(int64_t blockRows, int64_t slab, bool restarts) {
  return blockRows + (restarts ? blockRows : slab);
}

} // namespace lockstep::hardware
