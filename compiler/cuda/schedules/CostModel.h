// Estimates how long a kernel takes, and finds the quickest schedule.
#pragma once

#include "compiler/cuda/schedules/Schedule.h"

namespace lockstep::cuda {

inline constexpr double loadLatency = 400;
inline constexpr double sectorBytes = 32;
/// What blocks read again comes from the second-level cache, which is this much quicker.
inline constexpr double cacheGain = 2.5;

/// A launch, from three bounds: instructions issued, bytes moved, and loads that wait for each
/// other.
double overlapped(std::array<double, 3> bounds);
double cyclesOf(const Plan &plan, const Arch &arch);

struct Choice {
  Schedule schedule;
  double cycles = HUGE_VAL;
};

/// Among the kinds up to `last`, the quickest first. A wide list also varies the depth of the
/// tiles.
llvm::SmallVector<Choice> rankSchedules(const Group &group, const Arch &arch, Schedule::Kind last,
                                        bool isWide);
Choice chooseSchedule(const Group &group, const Arch &arch, Schedule::Kind last);

} // namespace lockstep::cuda
