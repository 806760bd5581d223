// The decoder's instructions that only move values between registers.
#include "semantics/interp/engine/Decoder.h"

#include <numeric>

using namespace mlir;

namespace lockstep::interp {

static bool isSame(Reg a, Reg b) { return a.at == b.at && a.isView == b.isView; }

void Decoder::emitMoves(ArrayRef<Reg> to, ArrayRef<Source> from) {
  SmallVector<std::pair<Reg, Source>, 2> moves;
  SmallVector<std::pair<Reg, Source>, 2> deferred;
  for (size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    if (isSame(to[i], from[i].reg))
      continue;
    if (llvm::none_of(from.drop_front(i), [&](Source later) { return isSame(later.reg, to[i]); })) {
      moves.emplace_back(to[i], from[i]);
      continue;
    }
    Reg held = scratchLike(to[i]);
    moves.emplace_back(held, from[i]);
    deferred.emplace_back(to[i], Source{held, true});
  }
  moves.append(deferred);
  if (moves.empty())
    return;
  emit([moves](Frame &f) {
    for (const auto &[target, source] : moves) {
      if (!target.isView)
        f.set(target, f.lanes(source.reg));
      else if (source.isLastUse)
        f.view(target) = std::move(f.view(source.reg));
      else
        f.view(target) = f.view(source.reg);
    }
  });
}

void Decoder::emitMoves(ArrayRef<Reg> to, MutableArrayRef<OpOperand> from) {
  SmallVector<Source> sources;
  for (OpOperand &operand : from)
    sources.push_back(source(operand));
  emitMoves(to, sources);
}

void Decoder::emitMoves(ArrayRef<Reg> to, OperandRange from) {
  emitMoves(to, MutableArrayRef<OpOperand>(from.getBase(), from.size()));
}

/// Copies `grain` bytes from each offset. A `Fixed` that is not zero is the grain.
template <size_t Fixed>
static void gather(uint8_t *to, const uint8_t *frame, ArrayRef<uint32_t> offsets, size_t grain) {
  size_t bytes = Fixed ? Fixed : grain;
  for (uint32_t offset : offsets) {
    std::memcpy(to, frame + offset, bytes);
    to += bytes;
  }
}

static auto *chooseGather(int64_t grain) {
  switch (grain) {
  case 1:
    return gather<1>;
  case 2:
    return gather<2>;
  case 4:
    return gather<4>;
  case 8:
    return gather<8>;
  case 16:
    return gather<16>;
  case 32:
    return gather<32>;
  case 64:
    return gather<64>;
  default:
    return gather<0>;
  }
}

static void copyMarks(Frame &f, Reg result, ArrayRef<Decoder::Piece> pieces) {
  Mark *to = f.marks(result);
  for (const Decoder::Piece &piece : pieces) {
    if (f.isMarked(piece.from))
      copyBytes(to, f.marks(piece.from) + piece.offset, piece.bytes);
    else
      std::memset(to, 0, piece.bytes);
    to += piece.bytes;
  }
  f.settle(result);
}

void Decoder::emitPieces(Reg result, ArrayRef<Piece> pieces) {
  std::vector<Piece> joined;
  for (const Piece &piece : pieces) {
    if (!joined.empty() && isSame(joined.back().from, piece.from) &&
        joined.back().offset + joined.back().bytes == piece.offset)
      joined.back().bytes += piece.bytes;
    else if (piece.bytes)
      joined.push_back(piece);
  }
  Regs sources;
  llvm::SmallDenseSet<uint32_t> seen;
  int64_t grain = 0;
  for (const Piece &piece : joined) {
    grain = std::gcd(grain, piece.bytes);
    if (seen.insert(piece.from.at).second)
      sources.push_back(piece.from);
  }
  auto moveMarks = [result, sources, joined](Frame &f) {
    Mark any = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (Reg source : sources)
      any |= f.isMarked(source);
    if (any)
      copyMarks(f, result, joined);
    else
      f.isMarked(result) = 0;
  };
  auto repeatsFirst = [&](const Piece &piece) {
    return isSame(piece.from, joined[0].from) && piece.offset == joined[0].offset &&
           piece.bytes == 4;
  };
  // The broadcast in the innermost loop of every compiled contraction.
  if (joined.size() > 1 && llvm::all_of(joined, repeatsFirst))
    return emit([result, at = joined[0].from.at + joined[0].offset, moveMarks](Frame &f) {
      uint32_t value = 0;
      std::memcpy(&value, f.data(Reg{0}) + at, 4);
      std::fill_n(reinterpret_cast<uint32_t *>(f.data(result)), result.bytes / 4, value);
      moveMarks(f);
    });
  if (!grain || result.bytes / grain > 4 * int64_t(joined.size()))
    return emit([result, joined, moveMarks](Frame &f) {
      uint8_t *to = f.data(result);
      const uint8_t *frame = f.data(Reg{0});
      for (const Piece &piece : joined) {
        copyBytes(to, frame + piece.from.at + piece.offset, piece.bytes);
        to += piece.bytes;
      }
      moveMarks(f);
    });

  // Many short pieces are quicker as a table of equal grains.
  std::vector<uint32_t> offsets;
  for (const Piece &piece : joined)
    for (int64_t done = 0; done < piece.bytes; done += grain)
      offsets.push_back(piece.from.at + piece.offset + done);
  emit([result, offsets, grain, copy = chooseGather(grain), moveMarks](Frame &f) {
    copy(f.data(result), f.data(Reg{0}), offsets, grain);
    moveMarks(f);
  });
}

} // namespace lockstep::interp
