#include "compiler/cuda/schedules/CountedCost.h"

#include "compiler/cuda/schedules/CostModel.h"

using llvm::divideCeilSigned;

namespace lockstep::cuda {

double cyclesOf(const CountedLaunch &launch, const Arch &arch) {
  constexpr double loadsInFlight = 4, wordBytes = 4;
  int64_t warps = divideCeilSigned(launch.threads, warpSize);
  double global = launch.loads + launch.stores;
  // A spilled word is taken to move once for each load of the kernel's main loop.
  double spills = launch.spilledBytes / wordBytes * launch.loads;
  double moves = global + launch.sharedPasses + spills;
  double products =
      launch.multiplies / (launch.usesTensorCores ? arch.tensorProducts : arch.singles);
  int64_t resident = std::max<int64_t>(
      1, std::min({arch.residentThreads / launch.threads,
                   Arch::registers / (std::max<int64_t>(launch.registers, 1) * warps * warpSize),
                   arch.sharedBytes / std::max<int64_t>(launch.sharedBytes, 4096)}));
  int64_t blocks = divideCeilSigned(launch.blocks, arch.processors); // Of the busiest processor.
  return overlapped(
      {(products + moves) * blocks,
       launch.transactions * sectorBytes * launch.blocks / (arch.bytesPerCycle * cacheGain),
       (std::ceil(global / warps / loadsInFlight) * loadLatency + products + moves) *
           divideCeilSigned(blocks, resident)});
}

} // namespace lockstep::cuda
