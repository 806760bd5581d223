// How the ports of a kernel share the channels of external memory.
#pragma once

#include "semantics/ir/Board.h"

namespace lockstep::hardware {

struct ChannelShare {
  int64_t channel = 0;
  int64_t turns = 1; ///< How many times slower the port is than on a channel of its own.
  /// Its time, over the time by which the kernel is likely to need all that it moves.
  double lateness = 0;
};

/// `words` has what each port moves, in the order of the program. A channel that is faster than
/// one port serves the most urgent of its ports at full speed, and the others with the rest.
llvm::SmallVector<ChannelShare> shareChannels(llvm::ArrayRef<int64_t> words, const Board &board);

} // namespace lockstep::hardware
