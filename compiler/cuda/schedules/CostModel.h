// Estimates how long a kernel takes, and finds the quickest schedule.
#pragma once

#include "compiler/cuda/schedules/Schedule.h"

namespace lockstep::cuda {

/// The most of three bounds: instructions issued, bytes moved, and loads that wait for each other.
double cyclesOf(const Plan &plan, const Arch &arch);

struct Choice {
  Schedule schedule;
  double cycles = HUGE_VAL;
};

/// Among the kinds up to `last`.
Choice chooseSchedule(const Group &group, const Arch &arch, Schedule::Kind last);

} // namespace lockstep::cuda
