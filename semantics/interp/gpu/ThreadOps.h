// What the gpu, nvgpu and nvvm dialects share: a thread's place, and what threads do together.
#pragma once

#include "semantics/interp/engine/Decoder.h"
#include "semantics/interp/gpu/Launch.h"

namespace lockstep::interp {

enum class Coordinate : uint8_t { Thread, Block, Threads, Blocks, Lane, WarpSize };

void emitCoordinate(Decoder &d, mlir::Value result, Coordinate kind, unsigned axis = 0);
void decodeBarrier(Decoder &d, mlir::Operation *op);

struct Shuffle {
  Reg value, result;
  Reg isValid; ///< May be absent.
  /// The lanes that take part.
  std::function<uint32_t(Frame &)> mask;
  /// The lane to read, or -1 if it is out of range and the lane keeps its own value.
  std::function<int(Frame &, int lane)> source;
};
void emitShuffle(Decoder &d, const Shuffle &shuffle);

/// `ldmatrix` of 8x8 tiles of 16-bit elements. `rowOf` gives the row that a lane names.
void emitLoadMatrix(Decoder &d, Reg result, int tiles, bool transposes,
                    std::function<std::pair<Buffer *, int64_t>(Frame &)> rowOf);

/// `mma.sync` with 16 rows, 8 columns and 32 bytes of terms, on a lane's fragments. Floats are
/// summed in f64, in order, and rounded to f32 once.
struct MatrixProduct {
  enum Element : uint8_t { F16, Bf16, S8, U8 };

  Reg a, b, c, result;
  Element left = F16, right = F16;
  bool saturates = false;
};
void emitMatrixProduct(Decoder &d, const MatrixProduct &product);

} // namespace lockstep::interp
