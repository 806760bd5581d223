// When the memory or the stream behind a port answers.
#pragma once

#include "Json.h"

#include <algorithm>

namespace bench {

class PortTiming {
public:
  explicit PortTiming(const Json &channel)
      : isWritten(channel["kind"].text() == "write_port"), latency(channel["latency"].integer()),
        interval(channel["interval"].integer()), burst(channel["burst"].integer()),
        run(channel["run"].integer()) {}

  /// The first cycle in which the answer to a request of this cycle can be taken.
  int64_t request(int64_t cycle) {
    const bool endsRun = ++inRun == run;
    const bool endsBurst = ++inBurst == burst || endsRun;
    // A burst that reads begins with its first request, and one that writes with its last.
    if (isWritten ? endsBurst : inBurst == 1)
      busFree = std::max(busFree, cycle);
    const int64_t transfers = !isWritten ? 1 : endsBurst ? inBurst : 0;
    busFree += transfers * interval;
    inRun = endsRun ? 0 : inRun;
    inBurst = endsBurst ? 0 : inBurst;
    return std::max(cycle + 1, transfers == 0 ? 0 : busFree - interval + latency);
  }

private:
  bool isWritten;
  int64_t latency, interval, burst, run;
  int64_t inRun = 0, inBurst = 0; ///< The requests so far.
  int64_t busFree = 0;            ///< The first cycle that could have another transfer.
};

} // namespace bench
