// What the vector dialect's files share with each other and with the LLVM dialect.
#pragma once

#include "semantics/interp/dialects/Dialects.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace lockstep::interp {

void addVectorMemoryOps(OpTable &table);
void addVectorReductionOps(OpTable &table);

/// A register's lane, counted in row-major order.
struct LaneOf {
  Reg reg;
  int64_t lane = 0;
};
/// Fills `result`, of `type`, by asking where the lane at each point comes from.
void emitLanes(Decoder &d, Reg result, mlir::Type type,
               llvm::function_ref<LaneOf(llvm::ArrayRef<int64_t>)> source);

void decodeInterleave(Decoder &d, mlir::Operation *op);
void decodeBitcast(Decoder &d, mlir::Operation *op);
void decodeStep(Decoder &d, mlir::Operation *op);
/// A position outside the vector gives an undefined result.
void decodeExtract(Decoder &d, mlir::Value result, mlir::Value vector,
                   llvm::ArrayRef<mlir::OpFoldResult> position);
void decodeInsert(Decoder &d, mlir::Value result, mlir::Value part, mlir::Value vector,
                  llvm::ArrayRef<mlir::OpFoldResult> position);
/// Sets `result` to `whole`, with `part` laid over it from byte `offset` on.
void emitOverlay(Decoder &d, mlir::Value result, mlir::Value whole, mlir::Value part,
                 int64_t offset);

/// Combines `start`, which may be null, with the lanes of `vector` from first to last.
void decodeReduction(Decoder &d, mlir::Value result, mlir::vector::CombiningKind kind,
                     mlir::Value vector, mlir::Value start, mlir::Value mask = {});

/// Each decodes `op` under `mask`, which may be null, or gives false if it is not of its kind.
bool decodeTransfer(Decoder &d, mlir::Operation *op, mlir::Value mask);
bool decodeGather(Decoder &d, mlir::Operation *op, mlir::Value mask);
bool decodeFold(Decoder &d, mlir::Operation *op, mlir::Value mask);

/// Loads or stores a whole vector, whose lanes need only stay in the allocation.
void emitVectorAccess(Decoder &d, mlir::Value vector, mlir::Value memref, Regs indices,
                      bool stores);

/// Whether a mask's lane is set. An absent mask has all set.
inline bool isLaneSet(Frame &f, Reg mask, int64_t lane) {
  if (f.isMarked(mask) && f.marks(mask)[lane])
    f.machine.failUndefined(f.marks(mask)[lane], "a mask");
  return !mask.bytes || f.data(mask)[lane];
}

/// A lane of a vector of indices or pointers, with its sign extended.
int64_t addressLane(Frame &f, Reg vector, int64_t lane);

/// A load or store of the lanes that a mask selects. A load leaves the other lanes as they are.
struct LaneAccess {
  Reg vector, mask;
  int64_t laneBytes = 0;
  bool stores = false;

  /// `place` gives a selected lane's buffer and byte.
  void run(Frame &f, llvm::function_ref<std::pair<Buffer *, int64_t>(int64_t)> place) const;
};

} // namespace lockstep::interp
