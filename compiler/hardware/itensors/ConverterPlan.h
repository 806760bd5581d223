// The buffer that a converter needs, and where its tiles lie in it.
#pragma once

#include "semantics/ir/dataflow/TileOrder.h"

namespace lockstep::hardware {

struct ConverterPlan {
  /// The converter's two orders, with a loop split in two where that lets them share it.
  dataflow::TileOrder from, to;
  /// One block for each iteration of the outer loops that both share.
  dataflow::TileOrder blocks;
  /// From the counters of the other loops to a tile's offset in the block.
  mlir::AffineMap writeOffsets, readOffsets;
  /// The part of a block that the source fills. Reads outside it give the padding.
  llvm::SmallVector<int64_t> filledBegin, filledEnd;

  /// `padLow` is the source's offset in the result's tensor; empty means none.
  static ConverterPlan of(const dataflow::TileOrder &from, const dataflow::TileOrder &to,
                          llvm::ArrayRef<int64_t> padLow);
};

} // namespace lockstep::hardware
