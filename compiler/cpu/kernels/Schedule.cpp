#include "compiler/cpu/kernels/Schedule.h"

#include <numeric>

using namespace mlir;
using llvm::divideCeilSigned;

namespace lockstep::cpu {

namespace {

struct Key {
  llvm::StringLiteral name;
  int64_t least, most;
};

} // namespace

static constexpr std::array<Key, 12> keys = {{{"rows", 1, 64},
                                              {"vectors", 1, 16},
                                              {"unroll", 1, 16},
                                              {"depth", 1, INT32_MAX},
                                              {"panels", 1, INT32_MAX},
                                              {"row_tiles", 1, INT32_MAX},
                                              {"rows_first", 0, 1},
                                              {"threads", 1, 4096},
                                              {"pack", 0, 1},
                                              {"prefetch", 0, 1},
                                              {"fuse", 0, 1},
                                              {"winograd", 0, 4}}};

static std::optional<int64_t> numberOf(Attribute attribute) {
  if (auto flag = dyn_cast_if_present<BoolAttr>(attribute))
    return flag.getValue() ? 1 : 0;
  auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
  return integer ? integer.getValue().trySExtValue() : std::nullopt;
}

static std::string objectionTo(NamedAttribute wish) {
  const Key *key = llvm::find_if(keys, [&](const Key &own) { return own.name == wish.getName(); });
  if (key == keys.end())
    return llvm::formatv(
        "there is no key '{0}'; the keys are {1}", wish.getName().strref(),
        llvm::join(llvm::map_range(keys, [](const Key &own) { return own.name.str(); }), ", "));
  int64_t number = numberOf(wish.getValue()).value_or(-1);
  if (key->name == "winograd" && number != 0 && number != 2 && number != 4)
    return "'winograd' must be 0, 2 or 4";
  if (number < key->least || number > key->most)
    return llvm::formatv("'{0}' must be an integer from {1} to {2}", key->name, key->least,
                         key->most);
  return {};
}

std::string objectionToWishes(Attribute given) {
  auto wishes = dyn_cast<DictionaryAttr>(given);
  if (!wishes)
    return "it must be a dictionary, such as {rows = 6, vectors = 2}";
  for (NamedAttribute wish : wishes)
    if (std::string objection = objectionTo(wish); !objection.empty())
      return objection;
  return {};
}

std::optional<int64_t> wishOf(Operation *op, StringRef key) {
  auto wishes = op->getAttrOfType<DictionaryAttr>(scheduleAttribute);
  std::optional<NamedAttribute> wish = wishes ? wishes.getNamed(key) : std::nullopt;
  return wish && objectionTo(*wish).empty() ? numberOf(wish->getValue()) : std::nullopt;
}

std::pair<int64_t, int64_t> opCountsOf(const Group &group) {
  auto countIn = [](linalg::GenericOp op) {
    return llvm::count_if(op.getBody()->without_terminator(),
                          [](Operation &inner) { return !isa<arith::ConstantOp>(inner); });
  };
  int64_t after = 0;
  for (const Group::Stage &stage : group.epilogue)
    after += countIn(stage.op);
  return {countIn(group.root), after};
}

/// Whether more of a tile's rows fall into one set of the first cache than it can spare ways for.
static bool evictsItself(const Nest &nest, int64_t rows) {
  constexpr int64_t wayBytes = 4096, spareWays = 6;
  return llvm::any_of(nest.group.inputs, [&](const Access &input) {
    int64_t stride = elementBytes(input.element) *
                     groups::stepAlong(input.offset, nest.row, nest.group.loops.extents.size());
    return stride != 0 && divideCeilSigned(rows, wayBytes / std::gcd(stride, wayBytes)) > spareWays;
  });
}

/// The processor is taken to start two vector operations and two loads in a cycle, to wait four for
/// a result, and to fetch a vector from its second cache in two.
static double cyclesOfTile(const Nest &nest, int64_t rows, int64_t vectors) {
  constexpr double latency = 4, perTile = 12;
  auto [own, after] = opCountsOf(nest.group);
  double wide = 0, narrow = 0;
  for (const auto &[position, input] : llvm::enumerate(nest.group.inputs)) {
    if (!input.dependsOn(nest.column))
      narrow += static_cast<double>(input.dependsOn(nest.row) ? rows : 1) / nest.stepsPerLoad;
    else
      wide += nest.strideOf(input, nest.column) == 1 || nest.panelInput == position
                  ? vectors
                  : vectors * nest.lanes;
  }
  auto results = static_cast<double>(rows * vectors);
  std::array bounds{results * (nest.product ? 1 : own) / 2, (wide + narrow) / 2, 2 * wide,
                    nest.terms().empty() ? 0 : latency};
  // They never overlap in full.
  double step = *llvm::max_element(bounds) + bounds[1] / 8 + bounds[2] / 32 + 0.125;
  step *= evictsItself(nest, rows) ? 1.25 : 1;
  return llvm::product_of(nest.steps()) * step + results * (2 + after) / 2 + perTile;
}

double cyclesOf(const Nest &nest, int64_t rows, int64_t vectors) {
  int64_t height = nest.extent(nest.row);
  int64_t width = divideCeilSigned(nest.extent(nest.column), nest.lanes);
  double cycles = 0;
  for (auto [down, tall] : {std::pair(height / rows, rows), {1, height % rows}})
    for (auto [across, broad] : {std::pair(width / vectors, vectors), {1, width % vectors}})
      cycles += tall > 0 && broad > 0 ? down * across * cyclesOfTile(nest, tall, broad) : 0;
  return cycles * nest.group.countOf(nest.batch());
}

/// Whether the rows of every tile lie at the same distances, so that one address serves them all.
static bool hasEvenRows(const Nest &nest, int64_t rows) {
  Ranges split = nest.group.loops;
  unsigned within = split.extents.size();
  split.extents[nest.row] = divideCeilSigned(split.extents[nest.row], rows);
  split.extents.push_back(rows);
  AffineExpr row = getAffineDimExpr(nest.row, split.context);
  return llvm::all_of(nest.group.inputs, [&](const Access &input) {
    return split
        .strideOf(input.offset.replace(row, row * rows + getAffineDimExpr(within, split.context)),
                  within)
        .has_value();
  });
}

SmallVector<std::pair<int64_t, int64_t>> tilesFor(const Nest &nest, VectorUnit unit) {
  constexpr int64_t mostVectors = 8, mostRows = 16, mostAddresses = 8;
  int64_t width = divideCeilSigned(nest.extent(nest.column), nest.lanes);
  // One for what is broadcast, and one for a product that is not added at once.
  int64_t spare = opCountsOf(nest.group).first > 1 && nest.termsPerStep != 4 ? 2 : 1;
  SmallVector<std::pair<double, std::pair<int64_t, int64_t>>> ranked;
  for (int64_t rows = 1; rows <= std::min(mostRows, nest.extent(nest.row)); ++rows) {
    if (rows > mostAddresses && !hasEvenRows(nest, rows))
      continue;
    for (int64_t vectors = 1; vectors <= std::min(mostVectors, width); ++vectors) {
      int64_t shared = (rows > 1 ? vectors : 1) + (nest.stepsPerLoad > 1 ? rows : 0);
      if (rows * vectors == 1 ||
          rows * vectors * std::ssize(nest.group.starts) + shared + spare <= unit.registers)
        ranked.push_back({cyclesOf(nest, rows, vectors), {rows, vectors}});
    }
  }
  llvm::sort(ranked);
  return llvm::to_vector(llvm::make_second_range(ranked));
}

/// The size that cuts `extent` into the fewest parts of at most `limit`, as evenly as it can.
static int64_t evenSize(int64_t extent, int64_t limit) {
  return divideCeilSigned(extent, divideCeilSigned(extent, std::max<int64_t>(limit, 1)));
}

namespace {

class Chooser {
public:
  Chooser(const Nest &nest, const Processor &processor) : nest(nest), processor(processor) {}

  Schedule choose() {
    chooseTile();
    allRowTiles = divideCeilSigned(nest.extent(nest.row), schedule.rows);
    allPanels = divideCeilSigned(nest.extent(nest.column), schedule.vectors * nest.lanes);
    schedule.rowTiles = allRowTiles;
    schedule.panels = allPanels;
    schedule.depth = nest.terms().empty() ? 1 : nest.steps().front();
    if (nest.panelInput)
      chooseBlock();
    shareAmongThreads();
    schedule.panels = std::min(wish("panels", schedule.panels), allPanels);
    schedule.rowTiles = std::min(wish("row_tiles", schedule.rowTiles), allRowTiles);
    schedule.rowsFirst = wish("rows_first", schedule.rowsFirst) != 0;
    schedule.unroll = wish("unroll", nest.stepsPerLoad);
    // With more rows, the wait for each weight is a small part of its use.
    constexpr int64_t fewRowTiles = 16, fewBytes = 32 << 10;
    schedule.prefetches =
        nest.weights && wish("prefetch", schedule.panels == 1 && schedule.rowTiles <= fewRowTiles &&
                                             nest.weights->size() * termBytes() > fewBytes) != 0;
    return schedule;
  }

private:
  int64_t wish(StringRef key, int64_t otherwise) const {
    return wishOf(nest.group.root, key).value_or(otherwise);
  }
  int64_t termBytes() const {
    return nest.product ? processor.products->factorBits / 8
                        : elementBytes(nest.group.inputs[nest.panelInput.value_or(0)].element);
  }

  void chooseTile() {
    int64_t height = nest.extent(nest.row);
    if (nest.terms().empty()) {
      // Rows that only choose among the body's values share all the rest of it.
      constexpr int64_t mostChoices = 64, unrolledOps = 128;
      auto [own, after] = opCountsOf(nest.group);
      bool chooses =
          linalg::GenericOp(nest.group.root).hasIndexSemantics() && height <= mostChoices;
      schedule.rows = nest.turnedInput ? nest.lanes : chooses ? height : 1;
      schedule.vectors = std::clamp<int64_t>(
          llvm::bit_floor<uint64_t>(unrolledOps / (schedule.rows * (1 + own + after))), 1,
          nest.turnedInput ? 1 : 4);
    } else {
      auto tiles = tilesFor(nest, processor.unit);
      auto *wished = llvm::find_if(tiles, [&](auto tile) {
        return wish("rows", tile.first) == tile.first &&
               wish("vectors", tile.second) == tile.second;
      });
      std::tie(schedule.rows, schedule.vectors) = wished == tiles.end() ? tiles.front() : *wished;
    }
    schedule.rows = std::min(wish("rows", schedule.rows), height);
    schedule.vectors = std::min(wish("vectors", schedule.vectors),
                                divideCeilSigned(nest.extent(nest.column), nest.lanes));
  }

  /// What the inputs other than the panels hold, for one point of the batch.
  int64_t rowBytes() const {
    int64_t bytes = 0;
    for (const Access &input : nest.group.inputs)
      if (input.isInMemory() && input.dependsOn(nest.row))
        bytes += elementBytes(input.element) *
                 std::min(nest.extent(nest.row) * nest.group.countOf(nest.terms()),
                          cast<ShapedType>(input.source.getType()).getNumElements());
    return bytes;
  }

  void chooseBlock() {
    // Half of the second cache, which is larger in processors with the widest vectors.
    int64_t cache = (processor.unit.bits >= 512 ? 512 : 256) << 10;
    constexpr int64_t firstCache = 16 << 10, packedDepth = 384, fewRowTiles = 3;
    int64_t inner = llvm::product_of(ArrayRef<int64_t>(nest.steps()).drop_front());
    int64_t stepBytes = schedule.vectors * nest.lanes * nest.termsPerStep * termBytes();
    bool isContiguous =
        nest.strideOf(nest.group.inputs[nest.panelInput.value_or(0)], nest.column) == 1;
    bool isCompact = allPanels == 1 || allPanels * stepBytes * inner * schedule.depth <= firstCache;
    bool repays = isContiguous ? allRowTiles >= fewRowTiles && !isCompact : allRowTiles > 1;
    schedule.packs = nest.weights || wish("pack", repays) != 0;

    // Weights make room for those that are fetched ahead.
    int64_t steps = nest.weights ? cache / 2 / stepBytes : packedDepth;
    int64_t whole = schedule.depth;
    schedule.depth = std::min(wish("depth", evenSize(whole, steps / inner)), whole);
    bool keepsRows = nest.weights && rowBytes() <= cache;
    schedule.panels =
        keepsRows ? 1 : evenSize(allPanels, cache / (schedule.depth * inner * stepBytes));
    // Sums that wait for the next block of terms need room.
    constexpr int64_t mostWaitingRows = 2048;
    if (schedule.depth < whole)
      schedule.rowTiles = evenSize(allRowTiles, mostWaitingRows / schedule.rows);
  }

  void shareAmongThreads() {
    // Less would not repay waking a thread, and moving the operands to its cache.
    constexpr double leastCycles = 4000;
    double cycles = cyclesOf(nest, schedule.rows, schedule.vectors);
    int64_t batch = nest.group.countOf(nest.batch());
    auto useful = static_cast<int64_t>(std::clamp(cycles / leastCycles, 1.0, 1e6));
    int64_t threads =
        std::min({wish("threads", useful), processor.threads, batch * allRowTiles * allPanels});
    schedule.threads = threads;
    if (sharesEvenly(batch, threads))
      return;
    // Each thread reads all of one operand, which had better be the smaller.
    int64_t columnBytes =
        nest.panelInput ? nest.extent(nest.column) * nest.group.countOf(nest.terms()) * termBytes()
                        : 0;
    auto longest = [&](int64_t tiles) {
      return static_cast<double>(divideCeilSigned(tiles, threads)) / tiles;
    };
    constexpr double unevenness = 1.1;
    schedule.rowsFirst = columnBytes < rowBytes() && nest.weights
                             ? longest(allRowTiles) <= unevenness * longest(allPanels)
                             : unevenness * longest(allRowTiles) < longest(allPanels);
    int64_t &size = schedule.rowsFirst ? schedule.rowTiles : schedule.panels;
    int64_t tiles = schedule.rowsFirst ? allRowTiles : allPanels;
    size = divideCeilSigned(tiles, llvm::alignTo(divideCeilSigned(tiles, size), threads));
  }

  const Nest &nest;
  const Processor &processor;
  Schedule schedule;
  int64_t allRowTiles = 1, allPanels = 1;
};

} // namespace

Schedule Schedule::choose(const Nest &nest, const Processor &processor) {
  return Chooser(nest, processor).choose();
}

} // namespace lockstep::cpu
