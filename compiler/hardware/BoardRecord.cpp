// The note that a form keeps of the board it was lowered for.
#include "compiler/hardware/BoardRecord.h"

#include "compiler/OptionText.h"
#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"

using namespace mlir;

namespace lockstep::hardware {

/// All that shapes a design, by its key in the note. Resources only decide whether it fits.
/// A note of format 1 has `timing` alone, so the order within a key is fixed.
static SmallVector<std::pair<StringRef, SmallVector<int64_t>>> timingOf(const Board &board) {
  const Board::Memory &memory = board.memory;
  auto [add, compare, logic, select, shift, multiply, divide, stream, buffer] = board.latency;
  auto [wide, narrow] = board.resources.dspInputBits;
  SmallVector<int64_t> floats;
  for (const Board::Floats &format : {board.f16, board.bf16, board.f32, board.f64})
    for (const Board::FloatOperator &core :
         {format.add, format.multiply, format.divide, format.sqrt, format.compare, format.convert})
      floats.append({core.latency, core.cost.dsp});
  return {{"timing",
           {memory.channels, memory.wordBits, memory.interval, memory.latency, memory.outstanding,
            add, compare, logic, select, shift, multiply, divide, stream, buffer, wide, narrow}},
          {"word_interval", {board.requestInterval(memory.wordBits / 8)}},
          {"floats", floats}};
}

std::array<int64_t, 2> recordedDspInputBits(Operation *op) {
  auto record = op->getParentOfType<ModuleOp>()->getAttrOfType<DictionaryAttr>(boardAttribute);
  auto timing = record ? record.getAs<DenseI64ArrayAttr>("timing") : nullptr;
  constexpr std::array<int64_t, 2> ultraScale{27, 18};
  if (!timing || timing.size() < 2)
    return ultraScale;
  ArrayRef<int64_t> bits = timing.asArrayRef().take_back(2);
  return std::min(bits[0], bits[1]) < 2 ? ultraScale : std::array{bits[0], bits[1]};
}

FailureOr<Board> readBoard(StringRef nameOrPath, ModuleOp module) {
  auto board = Board::load(unquoteOption(nameOrPath));
  if (!board)
    return emitError(module.getLoc()) << llvm::toString(board.takeError());
  return *board;
}

FailureOr<Board> loadBoard(StringRef nameOrPath, ModuleOp module) {
  FailureOr<Board> board = readBoard(nameOrPath, module);
  if (failed(board))
    return failure();
  auto earlier = module->getAttrOfType<DictionaryAttr>(boardAttribute);
  auto format = earlier ? earlier.getAs<IntegerAttr>("format") : nullptr;
  if (format && format.getValue().getSExtValue() > Board::format)
    return emitError(module.getLoc())
           << "this program records a board of format " << format.getValue().getSExtValue()
           << ", and this Lockstep reads up to " << Board::format;

  Builder builder(module.getContext());
  NamedAttrList record;
  record.set("format", builder.getI64IntegerAttr(Board::format));
  record.set("name", builder.getStringAttr(board->name));
  for (const auto &[key, numbers] : timingOf(*board)) {
    record.set(key, builder.getDenseI64ArrayAttr(numbers));
    if (!earlier || !earlier.contains(key) || earlier.get(key) == record.get(key))
      continue;
    auto name = earlier.getAs<StringAttr>("name");
    return emitError(module.getLoc())
           << "this program is already lowered for board '" << (name ? name.getValue() : "")
           << "', whose timing differs from that of '" << nameOrPath
           << "'; name that board with --board, or start from the source";
  }
  module->setAttr(boardAttribute, record.getDictionary(module.getContext()));
  return *board;
}

} // namespace lockstep::hardware
