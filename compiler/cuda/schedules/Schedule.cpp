#include "compiler/cuda/schedules/Schedule.h"

#include "semantics/ir/Tensor.h"

using namespace mlir;
using llvm::divideCeilSigned;
using llvm::formatv;

namespace lockstep::cuda {

static constexpr std::array<StringRef, 4> kindNames = {"threads", "reduction", "tiles",
                                                       "tensor-cores"};
static constexpr int64_t usualThreads = 256;

std::optional<Schedule> Schedule::read(Attribute attribute) {
  auto fields = dyn_cast_if_present<DictionaryAttr>(attribute);
  auto name = fields ? fields.getAs<StringAttr>("kind") : nullptr;
  const StringRef *kind = name ? llvm::find(kindNames, name.getValue()) : kindNames.end();
  if (kind == kindNames.end())
    return std::nullopt;
  Schedule schedule{static_cast<Kind>(kind - kindNames.begin())};
  auto readNumbers = [&](StringRef key, MutableArrayRef<int64_t> numbers) {
    Attribute given = fields.get(key);
    auto list = dyn_cast_if_present<ArrayAttr>(given);
    for (auto [number, entry] : llvm::zip(numbers, list ? list.getValue() : ArrayRef(given)))
      if (auto integer = dyn_cast_if_present<IntegerAttr>(entry))
        number = integer.getValue().getLimitedValue(INT32_MAX);
  };
  readNumbers("lanes", schedule.lanes);
  readNumbers("group", schedule.group);
  readNumbers("tile", schedule.tile);
  readNumbers("part", schedule.part);
  // So a key that is missing, unknown or of another type is not passed over.
  return schedule.toAttribute(attribute.getContext()) == attribute ? std::optional(schedule)
                                                                   : std::nullopt;
}

DictionaryAttr Schedule::toAttribute(MLIRContext *context) const {
  Builder builder(context);
  NamedAttrList fields;
  fields.append("kind", builder.getStringAttr(kindNames[kind]));
  if (kind >= Tiles) {
    fields.append("tile", builder.getI64ArrayAttr(tile));
    fields.append("part", builder.getI64ArrayAttr(part));
  } else {
    fields.append("lanes", builder.getI64IntegerAttr(lanes));
  }
  if (kind == Reduction)
    fields.append("group", builder.getI64IntegerAttr(group));
  return fields.getDictionary(context);
}

int64_t Plan::threads() const {
  if (schedule.kind >= Schedule::Tiles)
    return schedule.tile[0] / schedule.part[0] * (schedule.tile[1] / schedule.part[1]) *
           (schedule.kind == Schedule::TensorCores ? warpSize : 1);
  int64_t results = group.countOf(group.parallel);
  int64_t wanted = schedule.kind == Schedule::Threads
                       ? results / schedule.lanes
                       : std::min(results, usualThreads) * schedule.group;
  return std::max(schedule.group, std::min<int64_t>(llvm::alignTo(wanted, warpSize), usualThreads));
}

int64_t Plan::tilesAlong(Contraction::Axis axis) const {
  return divideCeilSigned(contraction->extents[axis],
                          axis == Contraction::Batch ? 1 : schedule.tile[axis - 1]);
}

int64_t Plan::blocks() const {
  if (schedule.kind >= Schedule::Tiles)
    return tilesAlong(Contraction::Batch) * tilesAlong(Contraction::Rows) *
           tilesAlong(Contraction::Columns);
  return divideCeilSigned(group.countOf(group.parallel), schedule.kind == Schedule::Threads
                                                             ? threads() * schedule.lanes
                                                             : threads() / schedule.group);
}

SharedLayout Plan::layoutOf(const Contraction::Factor &factor) const {
  int64_t bytes = elementBytes(group.inputs[factor.input].element);
  int64_t across = schedule.tile[factor.axis - 1];
  int64_t terms = schedule.tile[2];
  // `ldmatrix` can transpose only 16-bit elements.
  bool hasTermsInside =
      schedule.kind == Schedule::TensorCores && (factor.runsAlongTerms || bytes == 1);
  bool isPadded = schedule.kind == Schedule::TensorCores || factor.runsAlongTerms;
  int64_t pitch = (hasTermsInside ? terms : across) + (isPadded ? widestAccess / bytes : 0);
  return {hasTermsInside, pitch, pitch * (hasTermsInside ? across : terms)};
}

int64_t Plan::sharedBytes() const {
  int64_t bytes = 0;
  if (schedule.kind >= Schedule::Tiles)
    for (const Contraction::Factor &factor : contraction->factors)
      bytes += 2 * layoutOf(factor).size * elementBytes(group.inputs[factor.input].element);
  else if (schedule.group > warpSize)
    for (const Access &start : group.starts)
      bytes += threads() / warpSize * elementBytes(start.element);
  return bytes;
}

int64_t Plan::registers() const {
  constexpr int64_t forAddresses = 40;
  auto words = [](Type element, int64_t count) {
    return divideCeilSigned(count * elementBytes(element), 4);
  };
  auto wholeWords = [&](Type element, int64_t count) { return words(element, 1) * count; };
  int64_t total = forAddresses;
  if (schedule.kind < Schedule::Tiles) {
    for (const Access &access : llvm::concat<const Access>(group.inputs, group.starts))
      total += wholeWords(access.element, schedule.lanes);
    return std::min(total, Arch::registers / threads());
  }
  int64_t sharers = schedule.kind == Schedule::TensorCores ? warpSize : 1;
  total += wholeWords(group.starts[0].element, schedule.part[0] * schedule.part[1] / sharers);
  for (const Contraction::Factor &factor : contraction->factors) {
    const Access &input = group.inputs[factor.input];
    int64_t staged = divideCeilSigned(schedule.tile[factor.axis - 1] * schedule.tile[2], threads());
    int64_t loads = divideCeilSigned(staged, factor.lanes);
    // Each load has an address, and parts of its guards, that outlive an iteration.
    total += loads *
             (words(input.element, std::min(staged, factor.lanes)) + 2 + std::ssize(input.guards));
    int64_t part = schedule.part[factor.axis - 1];
    total += sharers > 1 ? part / 4 : 2 * wholeWords(input.element, part);
  }
  return total;
}

static std::string obstacleToTiles(const Plan &plan) {
  const Schedule &schedule = plan.schedule;
  if (!plan.contraction)
    return "the op is no contraction of two operands, with several rows and several columns";
  int64_t bytes = elementBytes(plan.group.inputs[plan.contraction->factors[0].input].element);
  std::array<int64_t, 3> unit{1, 1, 1};
  if (schedule.kind == Schedule::TensorCores)
    unit = {16, 8, 32 / bytes};
  if (schedule.part[0] < unit[0] || schedule.part[1] < unit[1] || schedule.tile[2] < unit[2])
    return formatv("a tensor core takes {0} rows, {1} columns and {2} terms at a time", unit[0],
                   unit[1], unit[2]);
  if (schedule.part[0] > schedule.tile[0] || schedule.part[1] > schedule.tile[1])
    return "a part is larger than the tile";
  if (std::min(schedule.tile[0], schedule.tile[1]) < 4)
    return "a tile needs 4 rows and 4 columns";
  return {};
}

std::string Plan::obstacle() const {
  SmallVector<int64_t> numbers{schedule.lanes, schedule.group};
  if (schedule.kind >= Schedule::Tiles)
    numbers.append(
        {schedule.tile[0], schedule.tile[1], schedule.tile[2], schedule.part[0], schedule.part[1]});
  if (!llvm::all_of(numbers,
                    [](int64_t n) { return n > 0 && n <= 1024 && llvm::isPowerOf2_64(n); }) ||
      schedule.lanes > widestAccess)
    return "its numbers must be powers of two up to 1024, and its lanes up to 16";
  if (std::string why = schedule.kind >= Schedule::Tiles ? obstacleToTiles(*this) : "";
      !why.empty())
    return why;
  bool reduces = schedule.kind == Schedule::Reduction;
  if (schedule.lanes > 1 && !isLaneWise(group.root))
    return "the op's body cannot run on several lanes";
  if (group.countOf(reduces ? group.reduced : group.parallel) % schedule.lanes != 0)
    return formatv("its lanes do not divide the op's {0}", reduces ? "terms" : "results");
  if (reduces && (group.reduced.empty() ||
                  !llvm::all_of(llvm::seq<unsigned>(group.starts.size()),
                                [&](unsigned output) { return combinerOf(group.root, output); })))
    return "the op is no reduction whose terms may come in any order";
  for (auto [what, needed, most] :
       {std::tuple("threads in a block", threads(), Arch::mostThreads),
        {"blocks", blocks(), Arch::mostBlocks},
        {"bytes of shared memory", sharedBytes(), Arch::mostSharedBytes},
        {"registers in a thread", registers(),
         std::min(Arch::mostRegisters, Arch::registers / threads())}})
    if (needed > most)
      return formatv("it needs {0} {1}, and the GPU allows {2}", needed, what, most);
  return {};
}

} // namespace lockstep::cuda
