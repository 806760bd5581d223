// How a linalg op is computed by calls of an intrinsic, one for each tile of its loops.
#pragma once

#include "compiler/intrinsics/declarations/Declaration.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace lockstep::intrinsics {

/// A dimension of an operand, or one of the digits into which the meaning's loops split it.
struct Axis {
  int64_t size = 1;
  llvm::SmallVector<int64_t> steps; ///< What one step along it adds to each index of the source.
  std::optional<unsigned> loop;     ///< The op's loop, if the axis counts exactly its tile.

  /// Whether all its elements are the same one.
  bool repeats() const {
    return llvm::all_of(steps, [](int64_t step) { return step == 0; });
  }
};

/// What the program gives for an input. In `base` and `parameter`, a loop's variable stands for the
/// first iteration of its tile.
struct Binding {
  TermRef term; ///< In the op's formula. Null for a parameter.
  /// A tensor, memref or scalar. Null for the accumulator, and for a term that is yet to be
  /// computed.
  mlir::Value source;
  llvm::SmallVector<Linear> indices; ///< At which one iteration of the op reads the source.
  llvm::SmallVector<int64_t> shape;  ///< Of the source.

  llvm::SmallVector<Linear> base; ///< Of the operand's first element, in the source.
  llvm::SmallVector<Axis> axes;   ///< Row-major, they give the operand's elements in order.
  mlir::Type type;                ///< The operand's, with dynamic dimensions filled in.
  mlir::TypedAttr filler;         ///< For elements outside the source, or past a loop's end.

  std::optional<Linear> parameter;
  bool isAccumulator = false; ///< It is what the previous call left.
};

struct Match {
  const Declaration *declaration = nullptr;
  mlir::linalg::GenericOp op;
  Formula formula; ///< Its first variables are the op's loops.
  /// By variable: how many iterations a call covers. Where the meaning has more loops than the op,
  /// the formula has more too, each of one iteration.
  llvm::SmallVector<int64_t> tile;
  std::vector<Binding> inputs; ///< As `Declaration::inputs`.
  /// Where a call's result lies in the op's. Its source is what a reduction starts from, if any.
  Binding result;
  /// The meaning reduces from a neutral value, so each result is folded in with the op's own step.
  bool addsPartials = false;
  std::optional<unsigned> peeledLoop; ///< One whose remainder cannot be padded.

  int64_t extent(unsigned loop) const { return formula.variables[loop].extent(); }
  int64_t tiles(unsigned loop) const { return (extent(loop) + tile[loop] - 1) / tile[loop]; }
  bool isPadded(unsigned loop) const { return extent(loop) % tile[loop] != 0; }
  int64_t calls() const;
  /// Of an expression such as a `base`, over all calls.
  Interval rangeOverTiles(const Linear &start) const;
};

/// What a target makes of matches.
struct Emitter {
  /// Why it cannot take the match, and what to change. Empty if it can.
  std::string (*obstacle)(const Match &match);
  /// Replaces the op. Every binding but the accumulator's and the parameters' has a source, and no
  /// loop is left to peel. Gives notes on the fit, such as what is staged.
  std::vector<std::string> (*emit)(const Match &match);
};

} // namespace lockstep::intrinsics
