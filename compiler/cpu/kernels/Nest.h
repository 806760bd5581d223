// A group's loops, sorted by what they mean to vector code.
#pragma once

#include "compiler/cpu/kernels/ByteProduct.h"
#include "compiler/cpu/tiles/LoopNest.h"

namespace lockstep::cpu {

/// What kernels are made for.
struct Processor {
  VectorUnit unit;
  int64_t threads = 1;
  const intrinsics::LaneProducts *products = nullptr;
  bool multipliesByLane =
      false; ///< Whether an instruction takes a factor from one lane of a register.
};

/// Its dimensions are those of the batch, the row, the column, and those of the terms. Lanes run
/// along the columns. Rows share their vector loads. A dimension may count several of the op's
/// loops.
struct Nest {
  Group group; ///< Its indices are in these dimensions. `parallel` and `reduced` are empty.
  Indices rootLoops;
  unsigned row = 0, column = 1;
  int64_t lanes = 1; ///< Of a register.

  /// With no terms, an input that lies along the rows. Square tiles of it are transposed in
  /// registers.
  std::optional<unsigned> turnedInput;
  /// In a contraction, the one input that varies along the columns.
  std::optional<unsigned> panelInput;
  std::optional<ConstantTable> weights; ///< That input, if it is a constant.
  std::optional<ByteProduct> product;   ///< If an instruction takes the terms.
  int64_t termsPerStep = 1;
  /// How many steps of a row one register serves, if there are two inputs and a row has one of
  /// them.
  int64_t stepsPerLoad = 1;

  static Nest of(const Group &group, const Processor &processor);

  int64_t extent(unsigned dimension) const { return group.loops.extents[dimension]; }
  llvm::SmallVector<unsigned> batch() const { return llvm::to_vector(llvm::seq(row)); }
  llvm::SmallVector<unsigned> terms() const {
    return llvm::to_vector(llvm::seq<unsigned>(column + 1, group.loops.extents.size()));
  }
  /// For each dimension of terms, how many steps of the innermost loop's body it takes.
  llvm::SmallVector<int64_t> steps() const;
  std::optional<int64_t> strideOf(const Access &access, unsigned dimension) const {
    return group.loops.strideOf(access.offset, dimension);
  }
};

/// Empty unless the op becomes a kernel. Its epilogue takes no op of `taken`, and none at all if
/// its schedule says so.
std::optional<Group> kernelGroupOf(mlir::linalg::GenericOp op,
                                   const llvm::DenseSet<mlir::Operation *> &taken = {});

} // namespace lockstep::cpu
