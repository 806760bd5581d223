// How a generic's loops are tiled, ordered and unrolled, and what that does to its operands.
#pragma once

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/instructions/Instruction.h"
#include "compiler/hardware/itensors/Order.h"

namespace lockstep::hardware {

/// Each list has an entry for each of a generic's loops.
struct Schedule {
  llvm::SmallVector<int64_t> unroll;
  llvm::SmallVector<int64_t> tile;  ///< The block that is finished before the next; 0 is all.
  llvm::SmallVector<int64_t> order; ///< Outermost first, of the blocks and again within one.
  /// The tiles along an output loop that take turns at each step of the reductions.
  llvm::SmallVector<int64_t> interleave;

  /// From the generic's attributes, or their defaults. Fails if they are not valid for it.
  static mlir::FailureOr<Schedule> of(mlir::linalg::GenericOp generic);
  void attachTo(mlir::linalg::GenericOp generic) const;
};

/// Each turn takes a tile of registers.
inline constexpr int64_t maxTurns = 512;

class Nest {
public:
  /// One loop of the task.
  struct Level {
    unsigned loop = 0;
    int64_t trips = 1;
    int64_t step = 1;
    bool reduces = false;
    bool operator==(const Level &) const = default;
  };

  /// The generic is as `lockstep-legalize-generics` leaves it.
  explicit Nest(mlir::linalg::GenericOp generic);

  /// Outermost first: the output's loops in its own order, then the reductions in theirs.
  llvm::ArrayRef<unsigned> order() const { return loopOrder; }
  llvm::ArrayRef<unsigned> outputLoops() const { return order().take_front(outputLoopCount); }
  llvm::ArrayRef<unsigned> reductionLoops() const { return order().drop_front(outputLoopCount); }
  llvm::ArrayRef<int64_t> extents() const { return loopExtents; }
  /// By operand, without the remainders that change nothing.
  llvm::ArrayRef<mlir::AffineMap> maps() const { return indexingMaps; }

  /// Null if the generic has none.
  const Instruction *instruction() const { return mapped ? &*mapped : nullptr; }
  /// By loop, what its unroll factor is a multiple of: the instruction's tile, or else 1.
  llvm::ArrayRef<int64_t> grain() const { return leastUnroll; }

  /// Whether several grains of the loop can run side by side.
  bool canUnroll(unsigned loop) const { return unrollable[loop]; }
  /// Whether the reductions give the same result in any order.
  bool reducesInAnyOrder() const { return anyOrder; }
  /// Whether these factors leave the terms of reductions in their order, where that matters.
  bool keepsOrder(llvm::ArrayRef<int64_t> unroll) const;
  /// Whether they put terms of a floating sum side by side, which a tree adds in another order.
  bool needsSumTree(llvm::ArrayRef<int64_t> unroll) const;

  /// The task's loops, outermost first, without those of one trip.
  llvm::SmallVector<Level> levels(const Schedule &schedule) const;
  /// The order in which the task takes or gives an operand's tiles.
  Order orderOf(mlir::OpOperand &operand, const Schedule &schedule) const;

  /// The size of the part of an operand that one unrolled iteration touches.
  static llvm::SmallVector<int64_t> tileOf(mlir::AffineMap map, llvm::ArrayRef<int64_t> unroll);

  /// From the lanes of an unrolled iteration to positions in that part.
  static mlir::AffineMap mapWithinTile(mlir::AffineMap map, llvm::ArrayRef<int64_t> unroll);

private:
  llvm::SmallVector<unsigned> loopOrder;
  size_t outputLoopCount = 0;
  llvm::SmallVector<int64_t> loopExtents;
  llvm::SmallVector<mlir::AffineMap> indexingMaps;
  llvm::SmallVector<bool> unrollable;
  bool anyOrder = false;
  std::optional<Instruction> mapped;
  llvm::SmallVector<int64_t> leastUnroll;
};

/// Whether consecutive iterations touch a box that starts at the first one's position.
bool movesForward(mlir::AffineExpr position, unsigned loops);

/// The op that folds a value into an output, if it alone uses that output and a tree of such ops
/// can fold several. Null otherwise.
mlir::Operation *treeCombiner(mlir::linalg::LinalgOp reduction, unsigned output);

/// The same, but null for a floating sum, whose result depends on the order.
mlir::Operation *commutativeCombiner(mlir::linalg::LinalgOp reduction, unsigned output);

/// Fails, naming the pass that must come first, unless the generic has the form that `Nest` needs.
mlir::LogicalResult requireLegalized(mlir::linalg::GenericOp generic);

/// Replaces a generic by its named nest of loops.
mlir::FailureOr<mlir::scf::ExecuteRegionOp> tileGeneric(mlir::linalg::GenericOp generic,
                                                        UniqueNames &names);

} // namespace lockstep::hardware
