// Vector code for neighbouring columns of a nest: loads, stores and the ops' bodies.
#pragma once

#include "compiler/cpu/Groups.h"
#include "compiler/groups/LoopBuilder.h"

#include <map>

namespace lockstep::cpu {

/// Its values are vectors of `width`, or scalars where all lanes agree. LLVM keeps a vector in
/// registers only if that is a power of two, so spare lanes repeat the last.
struct Lanes {
  Indices point; ///< The nest's dimensions. They may use `LoopBuilder::lane`.
  int64_t count = 1, width = 1;
};

/// Each load and each op is built once for as long as its result is in sight.
class LaneBuilder : public LoopBuilder {
public:
  using LoopBuilder::LoopBuilder;

  /// Starts the region that holds the kernel, and moves there.
  mlir::Operation *enterFrame();

  mlir::Value read(const Access &access, const Lanes &lanes);
  /// `buffer` has the shape of the output.
  void write(mlir::Value value, mlir::Value buffer, mlir::AffineExpr offset, const Lanes &lanes);
  /// The results of the body. `loops` are the op's, in the nest's dimensions.
  Values compute(mlir::linalg::GenericOp op, llvm::ArrayRef<mlir::AffineExpr> loops,
                 const Lanes &lanes, llvm::function_ref<mlir::Value(unsigned)> argument);

  /// Whole vectors of a flat buffer.
  mlir::Value load(mlir::Value buffer, mlir::AffineExpr offset, int64_t width);
  void store(mlir::Value value, mlir::Value buffer, mlir::AffineExpr offset);
  /// The columns of the square whose rows these are.
  Values transpose(Values rows);
  /// `value` in every lane, unless it has lanes already.
  mlir::Value spread(mlir::Value value, int64_t width);

private:
  class Body;
  using Key = std::vector<const void *>;

  mlir::Operation *once(const Key &key, llvm::function_ref<mlir::Operation *()> build);
  /// In this builder's variables, with `lane` among them only if it matters.
  mlir::AffineExpr place(mlir::AffineExpr index, const Lanes &lanes);
  std::optional<int64_t> strideOf(mlir::AffineExpr placed, const Lanes &lanes);
  mlir::AffineExpr inLane(mlir::AffineExpr placed, int64_t number) const {
    return placed.replace(lane, constant(number));
  }
  mlir::Value fromLanes(const Lanes &lanes, llvm::function_ref<mlir::Value(int64_t)> element);
  mlir::Value fillSpareLanes(mlir::Value span, const Lanes &lanes, int64_t stride);
  mlir::Value indexOf(mlir::AffineExpr placed, const Lanes &lanes);
  mlir::Value fetch(const Access &placed, const Lanes &lanes);
  mlir::Value fetchOrFill(const Access &placed, const Lanes &lanes);
  mlir::Value fetchSomeLanes(const Access &placed, const Lanes &lanes);

  std::map<Key, mlir::Operation *> built;
};

mlir::Type withLanes(mlir::Type element, int64_t width);

} // namespace lockstep::cpu
