// Builders for tasks that move tiles, and the tile order of a slice in a task's loops.
#pragma once

#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/TileOrder.h"

namespace lockstep::hardware {

using Values = llvm::SmallVector<mlir::Value>;

/// Takes loop indices and carried values, and gives the next carried values.
using LoopBody = llvm::function_ref<Values(mlir::ValueRange, mlir::ValueRange)>;

/// Builds at the builder's insertion point, which is inside the loops while `body` runs.
Values buildLoops(mlir::ImplicitLocOpBuilder &builder, llvm::ArrayRef<int64_t> trips,
                  llvm::ArrayRef<int64_t> steps, mlir::ValueRange carried, LoopBody body);

/// A task of one loop nest, which fills a new itensor or tensor of each type.
Values buildTask(mlir::ImplicitLocOpBuilder &builder, llvm::StringRef name,
                 llvm::ArrayRef<int64_t> trips, llvm::ArrayRef<int64_t> steps,
                 mlir::TypeRange results, LoopBody body);

mlir::Value extractTile(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
                        llvm::ArrayRef<int64_t> tile, mlir::AffineMap offsets,
                        mlir::ValueRange indices);

mlir::Value insertTile(mlir::ImplicitLocOpBuilder &builder, mlir::Value tile, mlir::Value tensor,
                       mlir::AffineMap offsets, mlir::ValueRange indices);

/// A task that collects tiles into blocks, one for each iteration of the outer loops, which are
/// those of `blocks`. `offsets` takes the other loops' indices to a position in the block.
mlir::Value buildFillTask(mlir::ImplicitLocOpBuilder &builder, llvm::StringRef name,
                          mlir::Value tiles, dataflow::ITensorType blocks, mlir::AffineMap offsets);

/// `itensor` itself if it has that type already.
mlir::Value castTo(mlir::ImplicitLocOpBuilder &builder, mlir::Value itensor,
                   dataflow::ITensorType type);

/// The loops around `op` up to the first other op, outermost first.
llvm::SmallVector<mlir::scf::ForOp> loopsAround(mlir::Operation *op);

/// Null unless the offset is affine in `indices`.
mlir::AffineExpr expressionOf(mlir::OpFoldResult offset, llvm::ArrayRef<mlir::Value> indices,
                              mlir::MLIRContext *context);

/// The tiles that a slice visits as the loops around it run. Fails with an error unless the loops
/// are static and the offsets affine in their indices.
mlir::FailureOr<dataflow::ITensorType> itensorOfSlice(mlir::OffsetSizeAndStrideOpInterface slice,
                                                      mlir::RankedTensorType tile);

} // namespace lockstep::hardware
