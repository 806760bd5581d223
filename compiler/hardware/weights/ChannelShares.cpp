#include "compiler/hardware/weights/ChannelShares.h"

using llvm::divideCeilSigned;

namespace lockstep::hardware {

/// The turns of each of `others` beside a port at full speed. Zero if the channel has no more.
static int64_t turnsBeside(int64_t others, const Board &board) {
  int64_t wordBytes = board.memory.wordBits / 8;
  int64_t ofPort = wordBytes * board.clockMhz;
  int64_t spare = board.memory.megabytesPerSecond * board.requestInterval(wordBytes) - ofPort;
  return spare > 0 ? divideCeilSigned(others * ofPort, spare) : 0;
}

llvm::SmallVector<ChannelShare> shareChannels(llvm::ArrayRef<int64_t> words, const Board &board) {
  int64_t channels = board.memory.channels;
  int64_t count = std::ssize(words);
  int64_t even = divideCeilSigned(count, channels);
  // What comes later in the program can be fetched while the ops before it run.
  double before = 1 + static_cast<double>(llvm::sum_of(words)) / 4;
  llvm::SmallVector<ChannelShare> shares;
  for (int64_t own : words) {
    before += static_cast<double>(own);
    shares.push_back({std::ssize(shares) % channels, even, static_cast<double>(own) / before});
  }

  if (int64_t most = turnsBeside(even - 1, board); most > 0 && most <= even) {
    auto order = llvm::to_vector(llvm::seq(count));
    llvm::sort(order, [&](int64_t a, int64_t b) {
      return std::pair(shares[b].lateness, a) < std::pair(shares[a].lateness, b);
    });
    for (auto [position, port] : llvm::enumerate(order)) {
      auto rank = static_cast<int64_t>(position);
      // The channels with the fewest ports come last, so those get the most urgent of each round.
      int64_t inRound = std::min(channels, count - rank / channels * channels);
      int64_t channel = inRound - 1 - rank % channels;
      int64_t others = divideCeilSigned(count - channel, channels) - 1;
      shares[port].channel = channel;
      shares[port].turns = rank < channels ? 1 : turnsBeside(others, board);
    }
  }
  for (ChannelShare &share : shares)
    share.lateness *= static_cast<double>(share.turns);
  return shares;
}

} // namespace lockstep::hardware
