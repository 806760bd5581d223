#include "compiler/hardware/resources/CellCosts.h"

#include "compiler/hardware/FloatOperators.h"
#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/HardwareFiles.h"
#include "semantics/ir/dataflow/Schedule.h"

#include <cmath>
#include <toml++/toml.h>

using namespace mlir;

namespace lockstep::hardware {

namespace {

struct Measurement {
  int64_t bits = 0; ///< Of the cell's integer, if it has one.
  int64_t latency = 1;
  Resources cost;
};

} // namespace

/// Narrowest first.
static SmallVector<Measurement> measurementsOf(const std::string &key) {
  static const toml::table table =
      toml::parse(std::string_view(hardwareFiles("costs").front().text));
  SmallVector<Measurement> all;
  const toml::array *entries = table.at_path(key).as_array();
  assert(entries && "hw/costs/cells.toml has every cell");
  for (const toml::node &entry : *entries) {
    auto field = [&](const char *name) { return entry.at_path(name).value_or(int64_t{0}); };
    all.push_back({field("bits"), field("latency"), {field("dsp"), field("lut"), field("ff")}});
  }
  return all;
}

static std::string formatOf(Value value) {
  std::string name;
  llvm::raw_string_ostream(name) << getElementTypeOrSelf(value);
  return name;
}

/// The op's key in the table, and the width of its integer.
static std::pair<std::string, int64_t> cellOf(Operation *op, ValueRanges &ranges) {
  if (isDivision(op))
    return {"integer.divider", dividerBits(op, ranges)};
  Value operand = op->getOperand(0);
  Value result = op->getResult(0);
  std::string cell = "." + floatCellName(op).str();
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return {formatOf(result) + cell, ranges.bits(operand)};
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    cell += "_" + formatOf(result);
  return {formatOf(operand) + cell, ranges.bits(result)};
}

bool hasCell(Operation *op) {
  return isDivision(op) || (isFloatOperator(op) && !floatCellName(op).empty());
}

Resources cellCost(Operation *op, ValueRanges &ranges) {
  auto [key, bits] = cellOf(op, ranges);
  SmallVector<Measurement> all = measurementsOf(key);
  size_t upper = std::min<size_t>(1, all.size() - 1);
  while (upper + 1 < all.size() && all[upper].bits < bits)
    ++upper;
  const Measurement &low = all[upper == 0 ? 0 : upper - 1];
  const Measurement &high = all[upper];
  // Costs grow as a power of the width: about the first for a conversion, the second for a divider.
  auto ratio = [](int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); };
  double share =
      upper == 0 ? 0 : std::log(ratio(bits, low.bits)) / std::log(ratio(high.bits, low.bits));
  auto between = [&](double first, double second) {
    return first == 0 ? 0 : first * std::pow(second / first, share);
  };
  double registersPerCycle =
      between(ratio(low.cost.ff, low.latency), ratio(high.cost.ff, high.latency));
  return {.dsp = high.cost.dsp,
          .lut = std::llround(between(ratio(low.cost.lut, 1), ratio(high.cost.lut, 1))),
          .ff = std::llround(registersPerCycle * ratio(dataflow::latencyOf(op), 1))};
}

} // namespace lockstep::hardware
