#include "compiler/cpu/Machine.h"
#include "compiler/cpu/implementations/Linking.h"
#include "compiler/cpu/kernels/Schedule.h"
#include "compiler/schedules/Axes.h"

using namespace mlir;
using llvm::divideCeilSigned;

namespace lockstep::schedules {

static Axis axisOf(const std::string &key, int64_t current, int64_t most,
                   ArrayRef<int64_t> values) {
  SetVector<int64_t> others;
  for (int64_t value : values)
    if (value = std::clamp<int64_t>(value, 1, most); value != current)
      others.insert(value);
  Axis axis;
  for (int64_t value : others)
    axis.push_back({{key, std::to_string(value)}});
  return axis;
}

static Axis around(const std::string &key, int64_t current, int64_t most) {
  return axisOf(key, current, most, {current * 2, current / 2, current * 4, current / 4, most, 1});
}

static Axis opposite(const std::string &key, bool current) {
  return {{{key, current ? "false" : "true"}}};
}

std::vector<Axis> cpuAxesOf(linalg::GenericOp op, bool choosesAlgorithm, StringRef target,
                            const CompileOptions &options) {
  auto architecture = target == "x86"       ? llvm::Triple::x86_64
                      : target == "aarch64" ? llvm::Triple::aarch64
                                            : llvm::Triple::arm;
  auto machine =
      llvm::expectedToOptional(cpu::Machine::create(architecture, options.cpu, options.features));
  std::optional<groups::Group> group = cpu::kernelGroupOf(op);
  if (!machine || !group || group->reduced.empty())
    return {};
  cpu::Processor processor{machine->unit, options.threads, cpu::laneProductsOf(*machine),
                           machine->multipliesByLane()};
  cpu::Nest nest = cpu::Nest::of(*group, processor);
  cpu::Schedule now = cpu::Schedule::choose(nest, processor);

  std::vector<Axis> axes;
  if (choosesAlgorithm)
    axes.push_back({{{"winograd", "4"}}, {{"winograd", "2"}}, {{"winograd", "0"}}});
  constexpr size_t mostTiles = 14;
  Axis &tiles = axes.emplace_back();
  for (auto [rows, vectors] : cpu::tilesFor(nest, machine->unit))
    if (tiles.size() < mostTiles && (rows != now.rows || vectors != now.vectors))
      tiles.push_back({{"rows", std::to_string(rows)}, {"vectors", std::to_string(vectors)}});
  if (nest.panelInput) {
    axes.push_back(nest.weights ? opposite("prefetch", now.prefetches)
                                : opposite("pack", now.packs));
    axes.push_back(around("depth", now.depth, nest.steps().front()));
  }
  axes.push_back(around("panels", now.panels,
                        divideCeilSigned(nest.extent(nest.column), now.vectors * nest.lanes)));
  axes.push_back(
      around("row_tiles", now.rowTiles, divideCeilSigned(nest.extent(nest.row), now.rows)));
  if (nest.extent(nest.row) > now.rows)
    axes.push_back(opposite("rows_first", now.rowsFirst));
  axes.push_back(axisOf("unroll", now.unroll, nest.steps().back(), {2, 4, 1}));
  if (!group->epilogue.empty() || cpu::wishOf(op, "fuse") == 0)
    axes.push_back(opposite("fuse", !group->epilogue.empty()));
  axes.push_back(around("threads", now.threads, options.threads));
  return axes;
}

} // namespace lockstep::schedules
