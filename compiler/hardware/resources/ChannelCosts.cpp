#include "compiler/hardware/resources/ChannelCosts.h"

#include "compiler/hardware/Banking.h"
#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/Ports.h"

using namespace mlir;
using namespace lockstep::dataflow;
using llvm::divideCeilSigned;

namespace lockstep::hardware {

static int64_t bitsFor(int64_t values) { return llvm::Log2_64_Ceil(values); }

Resources counterCost(int64_t values) {
  int64_t bits = bitsFor(values);
  // A carry chain counts by itself, but starting again takes a LUT a bit.
  return {.lut = bits == 0 ? 0 : 1 + (llvm::isPowerOf2_64(values) ? bits / 3 : bits), .ff = bits};
}

static Resources tallyCost(int64_t most) {
  int64_t bits = bitsFor(most + 1);
  return {.lut = bits + bits / 3 + 3, .ff = bits + 2};
}

/// A LUT chooses among four bits.
static Resources multiplexerCost(int64_t bits, int64_t choices) {
  return {.lut = bits * divideCeilSigned(choices - 1, 3)};
}

/// What joins the pieces that lie one below the other in a bank.
static Resources stackCost(const OnChipMemory &memory, Storage kind) {
  int64_t pieces = memory.stackedPieces(kind);
  Resources all = multiplexerCost(memory.width, pieces);
  if (pieces > 1)
    all += {.lut = pieces, .ff = kind == Storage::Lutram ? 0 : bitsFor(pieces)};
  return all * memory.banks;
}

static Resources fifoCost(int64_t depth) {
  Resources all = tallyCost(depth);
  all += counterCost(depth) * 2;
  return all += {.lut = bitsFor(depth), .ff = bitsFor(depth)};
}

/// A memory in LUTs is read at once, so what it gives needs a register.
static Resources outputCost(const OnChipMemory &memory, Storage kind) {
  return {.ff = kind == Storage::Lutram ? memory.banks * memory.width : 0};
}

static Resources portCost(PortOp port, const OnChipMemory &memory, Storage kind) {
  PortTraits traits = PortTraits::of(port);
  auto outstanding = static_cast<int64_t>(port.getOutstanding());
  Resources all = tallyCost(outstanding);
  if (traits.kind == PortKind::OnChip) {
    all += outputCost(memory, kind);
    if (!traits.writes) {
      all += fifoCost(outstanding);
      all.lut += OnChipMemory{port, 1, bitsFor(memory.rows), outstanding}.units()[0];
    }
    return all;
  }
  all += fifoCost(memory.rows);
  // No register of a task follows this queue, so a word that has just come goes round the block.
  if (traits.writes && kind == Storage::Bram)
    all += {.lut = memory.width + bitsFor(memory.rows), .ff = memory.width};
  if (traits.kind == PortKind::Stream)
    return all += tallyCost(outstanding);
  // The base address and its share of the control block's multiplexer, its adder, and two bursts.
  all += {.lut = 45 + 32 + 24, .ff = 64};
  all += fifoCost(2);
  all += counterCost(traits.run) * (traits.writes ? 3 : 1);
  int64_t beatBits = memory.width / traits.beats();
  if (!traits.writes)
    return all += {.ff = memory.width - beatBits};
  all += tallyCost(outstanding) * 2;
  return all += multiplexerCost(beatBits, traits.beats());
}

static Resources bufferCost(BufferOp buffer, const Banking &banking, const OnChipMemory &memory) {
  int64_t rowBits = bitsFor(memory.rows);
  Resources all{.lut = 6 + memory.banks, .ff = 4 + bitsFor(banking.readChoices)};
  all += multiplexerCost(memory.banks * memory.width, banking.writeChoices);
  all += multiplexerCost(computeProduct(banking.readTile) * memory.width, banking.readChoices);
  // Each end adds up a row: a term for each bit of each stride, unless they are bit fields.
  for (auto [rows, stride] : llvm::zip(banking.rows, computeStrides(banking.rows)))
    if (!llvm::isPowerOf2_64(stride))
      all.lut += 2 * 2 * bitsFor(rows) * (llvm::popcount<uint64_t>(stride) - 1) + rowBits;
  // A bank into which a tile may wrap adds its own step to that.
  for (auto [tiles, grains] : {std::tie(banking.writeTile, banking.writeGrain),
                               std::tie(banking.readTile, banking.readGrain)}) {
    int64_t addresses = 1;
    for (auto [tile, grain, rows] : llvm::zip(tiles, grains, banking.rows))
      addresses *= rows > 1 ? divideCeilSigned(tile, grain) : 1;
    all.lut += (addresses - 1) * rowBits;
  }
  if (std::optional<ArrayRef<int64_t>> slide = buffer.getSlide()) {
    int64_t ringBits = bitsFor(2 * banking.banks[(*slide)[0]] * banking.rows[(*slide)[0]]);
    all += {.lut = 7 * ringBits + 2 * rowBits, .ff = 4 * ringBits};
  }
  return all;
}

Resources logicAround(const OnChipMemory &memory, Storage kind) {
  Resources all = stackCost(memory, kind);
  if (auto port = dyn_cast<PortOp>(memory.op))
    return all += portCost(port, memory, kind);
  if (isa<StreamOp>(memory.op))
    return all += fifoCost(memory.rows);
  all += outputCost(memory, kind);
  auto buffer = dyn_cast<BufferOp>(memory.op);
  if (std::optional<Banking> banking = buffer ? Banking::of(buffer) : std::nullopt)
    all += bufferCost(buffer, *banking, memory);
  return all;
}

} // namespace lockstep::hardware
