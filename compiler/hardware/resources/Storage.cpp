#include "compiler/hardware/resources/Storage.h"

#include "compiler/hardware/Banking.h"
#include "compiler/hardware/LinearProgram.h"
#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Ports.h"

using namespace mlir;
using namespace lockstep::dataflow;
using llvm::divideCeilSigned;

namespace lockstep::hardware {

/// What a unit of each kind is worth, in bits of block memory. LUTs have other uses, and URAM is
/// the larger store.
static constexpr StorageUnits worth{8 * bitsPerLut, 18 * 1024, 144 * 1024};

namespace {

/// One way to use a unit of storage.
struct Shape {
  int64_t rows = 1;
  int64_t bits = 1;
  int64_t writtenBits = 1; ///< The least that can be written alone.
  int64_t units = 1;

  int64_t stacked(const OnChipMemory &memory) const { return divideCeilSigned(memory.rows, rows); }
  /// Pieces that lie one below the other in a bank may lie side by side in a unit.
  int64_t unitsFor(const OnChipMemory &memory) const {
    int64_t pieces = stacked(memory) * divideCeilSigned(memory.width, writtenBits);
    return units * divideCeilSigned(pieces, bits / writtenBits);
  }
};

} // namespace

/// The shape that takes least, and of those the deepest.
static Shape bestShape(const OnChipMemory &memory, Storage kind) {
  // Of eight LUTs, one takes the address that is written.
  static constexpr std::array<Shape, 2> lutram{{{64, 7, 7, 8}, {32, 14, 14, 8}}};
  static constexpr std::array<Shape, 1> lutRom{{{64}}};
  static constexpr std::array<Shape, 6> bram{
      {{16384}, {8192, 2, 2}, {4096, 4, 4}, {2048, 9, 9}, {1024, 18, 9}, {512, 36, 9}}};
  static constexpr std::array<Shape, 1> uram{{{4096, 72, 9}}};
  ArrayRef<Shape> inLuts = isa<memref::GetGlobalOp>(memory.op) ? ArrayRef<Shape>(lutRom) : lutram;
  std::array<ArrayRef<Shape>, 3> shapes{inLuts, bram, uram};
  return *llvm::min_element(
      shapes.at(static_cast<size_t>(kind)),
      [&](const Shape &a, const Shape &b) { return a.unitsFor(memory) < b.unitsFor(memory); });
}

int64_t OnChipMemory::stackedPieces(Storage kind) const {
  return bestShape(*this, kind).stacked(*this);
}

StorageUnits OnChipMemory::units() const {
  StorageUnits all{};
  for (auto [kind, amount] : llvm::enumerate(all))
    amount = banks * bestShape(*this, Storage(kind)).unitsFor(*this);
  return all;
}

/// URAM cannot be loaded with the design, so it is a ROM's last resort.
static int64_t priceOf(const OnChipMemory &memory, size_t kind) {
  bool isRomInUram = isa<memref::GetGlobalOp>(memory.op) && Storage(kind) == Storage::Uram;
  return memory.units()[kind] * worth[kind] * (isRomInUram ? 1024 : 1);
}

static std::array<size_t, 3> cheapestFirst(const OnChipMemory &memory) {
  std::array<size_t, 3> kinds{0, 1, 2};
  llvm::sort(kinds, [&](size_t a, size_t b) {
    return std::pair(priceOf(memory, a), a) < std::pair(priceOf(memory, b), b);
  });
  return kinds;
}

Storage OnChipMemory::bestKind() const { return Storage(cheapestFirst(*this).front()); }

Resources OnChipMemory::inResources(const StorageUnits &units) {
  return {.lut = units[0], .bram = divideCeilSigned(units[1], 2), .uram = units[2]};
}

static OnChipMemory describeBuffer(BufferOp buffer) {
  int64_t bits = elementBits(buffer.getType().getElementType());
  int64_t stored = buffer.getStoredBits();
  std::optional<Banking> banking = Banking::of(buffer);
  if (!banking)
    return {buffer, 1, bits, stored / bits};
  return {buffer, computeProduct(banking->banks), computeProduct(banking->word) * bits,
          computeProduct(banking->rows) * (buffer.getSingle() || buffer.getSlide() ? 1 : 2)};
}

/// A row is what the widest access moves, and each read has a copy to itself.
static OnChipMemory describeTable(Operation *op, MemRefType type) {
  int64_t lanes = 1;
  int64_t reads = 0;
  for (Operation *user : op->getUsers())
    if (std::optional<MemoryAccess> access = MemoryAccess::of(user)) {
      lanes = std::max(lanes, computeProduct(access->tile));
      reads += user->getNumResults();
    }
  int64_t width = lanes * elementBits(type.getElementType());
  int64_t rows = divideCeilSigned(type.getNumElements(), lanes);
  // Equal columns of a ROM are built once, and a few rows have only so many that vary.
  if (isa<memref::GetGlobalOp>(op) && rows < 16)
    width = std::min(width, (int64_t{1} << rows) - 2);
  return {op, std::max<int64_t>(1, reads), width, rows};
}

/// The whole tensor if it is on chip, and else the queue in the port's cell.
static OnChipMemory describePort(PortOp port) {
  PortTraits traits = PortTraits::of(port);
  auto rows = static_cast<int64_t>(port.getOutstanding());
  if (traits.kind == PortKind::External)
    rows = queueDepth(port);
  if (traits.kind == PortKind::OnChip)
    rows = port.getMemory().getType().getNumElements() / computeProduct(traits.tile);
  return {port, 1, 8 * traits.tokenBytes, rows};
}

SmallVector<OnChipMemory> onChipMemories(KernelOp kernel) {
  SmallVector<OnChipMemory> memories;
  kernel.walk([&](Operation *op) {
    if (auto fifo = dyn_cast<StreamOp>(op); fifo && fifo.getType().getDepth() > 0)
      memories.push_back(
          {op, 1, tokenBits(fifo.getType().getTokenType()), fifo.getType().getDepth()});
    if (auto buffer = dyn_cast<BufferOp>(op))
      memories.push_back(describeBuffer(buffer));
    if (auto port = dyn_cast<PortOp>(op))
      memories.push_back(describePort(port));
    if (isa<memref::GetGlobalOp, memref::AllocOp, memref::AllocaOp>(op))
      if (auto type = cast<MemRefType>(op->getResult(0).getType());
          type.hasStaticShape() && type.getElementType().isIntOrIndexOrFloat())
        memories.push_back(describeTable(op, type));
  });
  return memories;
}

static StorageUnits shortfallOf(ArrayRef<OnChipMemory> memories, ArrayRef<Storage> kinds,
                                StorageUnits budget) {
  for (auto [memory, kind] : llvm::zip(memories, kinds))
    budget[size_t(kind)] -= memory.units()[size_t(kind)];
  for (int64_t &left : budget)
    left = std::max<int64_t>(0, -left);
  return budget;
}

/// The kinds that pass the budgets by least.
static SmallVector<Storage> searchKinds(ArrayRef<OnChipMemory> memories, ArrayRef<Storage> start,
                                        const StorageUnits &budget) {
  LinearProgram program;
  std::array<SmallVector<LinearProgram::Term>, 3> spent;
  std::vector<double> choices;
  for (auto [memory, first] : llvm::zip(memories, start)) {
    SmallVector<LinearProgram::Term> one;
    for (size_t kind = 0; kind < spent.size(); ++kind) {
      one.push_back({program.addChoice(Storage(kind) == memory.bestKind() ? 0 : 1e-3)});
      spent[kind].push_back({one.back().variable, -static_cast<double>(memory.units()[kind])});
      choices.push_back(Storage(kind) == first ? 1 : 0);
    }
    program.require(1, one, 1);
  }
  for (auto [terms, most, unit] : llvm::zip(spent, budget, worth)) {
    terms.push_back({program.addVariable(static_cast<double>(unit) / worth[0])});
    program.require(-static_cast<double>(most), terms);
  }
  choices = program.search(choices);
  return llvm::map_to_vector(llvm::seq(memories.size()), [&](size_t memory) {
    ArrayRef<double> own = ArrayRef(choices).slice(3 * memory, 3);
    return Storage(llvm::max_element(own) - own.begin());
  });
}

void spareBram(ArrayRef<OnChipMemory> memories, MutableArrayRef<Storage> kinds, int64_t halves,
               int64_t uram) {
  constexpr auto inBram = static_cast<size_t>(Storage::Bram);
  constexpr auto inUram = static_cast<size_t>(Storage::Uram);
  StorageUnits used{};
  SmallVector<std::pair<double, size_t>> movable;
  for (auto [position, memory, kind] : llvm::enumerate(memories, kinds)) {
    StorageUnits units = memory.units();
    used[size_t(kind)] += units[size_t(kind)];
    // URAM is for memories that would fill a block of BRAM or more for each block of it.
    if (kind == Storage::Bram && !isa<memref::GetGlobalOp>(memory.op) && !storageOf(memory.op) &&
        units[inBram] > 2 * units[inUram])
      movable.emplace_back(static_cast<double>(units[inUram]) / static_cast<double>(units[inBram]),
                           position);
  }
  llvm::sort(movable);
  for (size_t position : llvm::make_second_range(movable))
    if (StorageUnits units = memories[position].units();
        used[inBram] > halves && used[inUram] + units[inUram] <= uram) {
      kinds[position] = Storage::Uram;
      used[inBram] -= units[inBram];
      used[inUram] += units[inUram];
    }
}

StoragePlan planStorage(ArrayRef<OnChipMemory> memories, StorageUnits budget, bool keepsKinds) {
  auto kept = [&](size_t memory) {
    return keepsKinds ? storageOf(memories[memory].op) : std::nullopt;
  };
  // Large memories choose first, since small ones fit anywhere.
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(memories.size()));
  auto rank = [&](size_t memory) {
    const OnChipMemory &own = memories[memory];
    return std::tuple(!kept(memory), -own.banks * own.width * own.rows, memory);
  };
  llvm::sort(order, [&](size_t a, size_t b) { return rank(a) < rank(b); });

  StoragePlan plan{SmallVector<Storage>(memories.size())};
  StorageUnits left = budget;
  for (size_t memory : order) {
    StorageUnits units = memories[memory].units();
    std::array<size_t, 3> kinds = cheapestFirst(memories[memory]);
    const auto *fits = llvm::find_if(kinds, [&](size_t kind) { return units[kind] <= left[kind]; });
    Storage kind = kept(memory).value_or(Storage(fits == kinds.end() ? kinds.front() : *fits));
    plan.kinds[memory] = kind;
    left[size_t(kind)] -= units[size_t(kind)];
  }
  if (shortfallOf(memories, plan.kinds, budget) != StorageUnits{})
    plan.kinds = searchKinds(memories, plan.kinds, budget);
  plan.shortfall = shortfallOf(memories, plan.kinds, budget);
  return plan;
}

} // namespace lockstep::hardware
