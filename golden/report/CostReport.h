// A design's resources by each way of counting them, as a table and as JSON.
#pragma once

#include "golden/report/Report.h"
#include "semantics/ir/Board.h"
#include "sim/synthesis/Synthesis.h"

namespace lockstep {

struct CostReport {
  Board board;
  Resources cells, vendor;
  std::optional<Synthesis> synthesis;

  /// Adds text after the estimate, and fields to its JSON.
  void addTo(Report &report) const;
};

} // namespace lockstep
