#include "compiler/hardware/tiles/CriticalPath.h"

namespace lockstep::hardware {

/// About what a token takes through a pipeline and a FIFO.
static constexpr double hopCycles = 16;

double CriticalPath::length(llvm::ArrayRef<int64_t> cycles, double blur) const {
  // It is exact where the times are far apart, or the earlier is zero.
  auto later = [&](double a, double b) {
    double near = std::min({blur, a, b});
    return std::max(a, b) + (near > 0 ? near * std::log1p(std::exp(-std::abs(a - b) / near)) : 0);
  };
  std::vector<std::pair<double, double>> results;
  double end = 0;
  for (auto [task, alone] : llvm::zip(tasks, cycles)) {
    double own = later(static_cast<double>(alone), static_cast<double>(task.memoryCycles));
    double first = own * task.lead;
    double last = own;
    for (const Wait &wait : task.waits) {
      auto [begins, ends] = results[wait.task];
      double start = begins + wait.lag * (ends - begins);
      first = std::max(first, later(start + own * task.lead, begins + task.lead * (ends - begins)));
      last = std::max(last, later(start + own, ends + wait.lag * own));
    }
    results.emplace_back(first + hopCycles, std::max(first, last) + hopCycles);
    end = std::max(end, results.back().second);
  }
  return end;
}

} // namespace lockstep::hardware
