// Builds the `gpu.launch` of a group.
#pragma once

#include "compiler/cuda/Groups.h"
#include "compiler/groups/LoopBuilder.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace lockstep::cuda {

/// Some neighbouring points of the root's loops. One lane is a scalar, and more are a vector.
struct Lanes {
  Indices loops;  ///< They may use `Kernel::lane`.
  Indices bounds; ///< Where one is negative there is no point. It reads zero and writes nothing.
  int64_t count = 1;
};

class Kernel : public LoopBuilder {
public:
  /// The launch stands before the group's last op.
  Kernel(const Group &group, int64_t blocks, int64_t threads);
  /// Puts the outputs in the place of the group's ops.
  void complete(llvm::StringRef name);

  /// A counter runs from 0 below `trips`, which may differ between threads.
  Values loop(mlir::AffineExpr trips, mlir::ValueRange starts, bool unrolls,
              llvm::function_ref<Values(mlir::AffineExpr, mlir::ValueRange)> body);
  Values loop(int64_t trips, mlir::ValueRange starts, bool unrolls,
              llvm::function_ref<Values(mlir::AffineExpr, mlir::ValueRange)> body) {
    return loop(constant(trips), starts, unrolls, body);
  }

  mlir::Value addSharedMemory(mlir::Type element, int64_t count);
  /// Of a flat buffer. `offset` is a multiple of the lanes.
  mlir::Value load(mlir::Value buffer, mlir::AffineExpr offset, int64_t lanes);
  void store(mlir::Value value, mlir::Value buffer, mlir::AffineExpr offset);

  /// Null for an access without a source.
  mlir::Value read(const Access &access, const Lanes &lanes);
  Values read(llvm::ArrayRef<Access> accesses, const Lanes &lanes);
  /// What the accumulators start from.
  Values readStarts(const Lanes &lanes);
  /// The body of `op`, whose loops are `lanes`. Unused arguments may be null.
  Values compute(mlir::linalg::GenericOp op, const Lanes &lanes,
                 llvm::ArrayRef<mlir::Value> arguments);
  /// Takes the root's results through the epilogue, into the outputs.
  void finish(Values results, const Lanes &lanes);

  // Values of one lane or more.

  mlir::Value splat(mlir::TypedAttr value, int64_t lanes);
  mlir::Value spread(mlir::Value scalar, int64_t lanes);
  mlir::Value pick(mlir::Value value, llvm::ArrayRef<int64_t> lanes);
  /// The parts have equal lengths, and their number is a power of two.
  mlir::Value join(llvm::ArrayRef<mlir::Value> parts);

  const Group &group;
  mlir::AffineExpr block, thread;

private:
  /// Calls `visit` for each run of lanes that one load or store can move.
  void forEachRun(
      const Access &access, const Lanes &lanes,
      llvm::function_ref<void(const Access &, Indices bounds, int64_t first, int64_t count)> visit);

  mlir::gpu::LaunchOp launch;
  llvm::SmallVector<Access> outputs;
};

/// A launch along x, with the builder left at the start of its body.
mlir::gpu::LaunchOp createLaunch(mlir::ImplicitLocOpBuilder &builder, int64_t blocks,
                                 int64_t threads, llvm::StringRef name);

} // namespace lockstep::cuda
