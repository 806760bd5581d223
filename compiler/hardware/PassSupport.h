// What every hardware pass includes.
#pragma once

#include "compiler/Rewriting.h"
#include "semantics/ir/Board.h"
#include "semantics/ir/dataflow/Dataflow.h"
#include "semantics/ir/dataflow/Host.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

namespace lockstep::hardware {

/// On a generic: its `Schedule`, with a number for each loop.
inline constexpr llvm::StringLiteral unrollAttribute = "lockstep.unroll";
inline constexpr llvm::StringLiteral tileAttribute = "lockstep.tile";
inline constexpr llvm::StringLiteral orderAttribute = "lockstep.order";
inline constexpr llvm::StringLiteral interleaveAttribute = "lockstep.interleave";
/// On a generic: the intrinsic that computes its tiles, as `Instruction` reads it.
inline constexpr llvm::StringLiteral instructionAttribute = "lockstep.instruction";
/// On a constant: it stays in external memory.
inline constexpr llvm::StringLiteral externalAttribute = "lockstep.external";
/// On a kernel: its tasks are settled, and its edge suits external memory.
inline constexpr llvm::StringLiteral fusedAttribute = "lockstep.fused";
/// On the `scf.execute_region` around a tiled nest: the name of the task that it becomes.
inline constexpr llvm::StringLiteral nestAttribute = "lockstep.nest";

/// Wider tokens are not planned.
inline constexpr int64_t maxTokenBits = 4096;

/// Notes the board on `module`, and refuses one that times things otherwise than an earlier one.
mlir::FailureOr<Board> loadBoard(llvm::StringRef nameOrPath, mlir::ModuleOp module);

// Host functions go through the CPU pipeline and a sequence only calls, so hardware passes see
// neither: these two stand in for the `collect` and `findOp` that other passes use.

/// `root` itself, or all else in it if it is a module with such functions.
llvm::SmallVector<mlir::Operation *> hardwareParts(mlir::Operation *root);

template <typename Op>
llvm::SmallVector<Op> collect(mlir::Operation *root) {
  llvm::SmallVector<Op> found;
  for (mlir::Operation *part : hardwareParts(root))
    part->walk([&](Op op) { found.push_back(op); });
  return found;
}

mlir::Operation *findOp(mlir::Operation *root, llvm::function_ref<bool(mlir::Operation *)> matches);

/// Applies `rewrite` to each op of a type under `root`, up to the first failure.
template <typename Op, typename Rewrite>
mlir::LogicalResult forEach(mlir::Operation *root, const Rewrite &rewrite) {
  for (Op op : collect<Op>(root))
    if (mlir::failed(rewrite(op)))
      return mlir::failure();
  return mlir::success();
}

template <typename... Ops>
bool holds(mlir::Operation *root) {
  return findOp(root, llvm::IsaPred<Ops...>) != nullptr;
}

/// Fails, naming the pass that must come first, if `root` holds one of these ops.
template <typename... Ops>
mlir::LogicalResult requireNone(mlir::Operation *root, llvm::StringRef pass) {
  for (mlir::Operation *op : collect<mlir::Operation *>(root))
    if (mlir::isa<Ops...>(op))
      return op->emitOpError("is in the way; run '") << pass << "' first";
  return mlir::success();
}

/// Erases the unused ops without effects under `root`. It folds nothing.
void eraseDeadOps(mlir::Operation *root);

/// Makes every loop and task under `root` stop carrying values of the chosen types. Whatever used
/// such a value uses its initial one instead, so the ops on it must already work in place.
void stopCarrying(mlir::Operation *root, llvm::function_ref<bool(mlir::Type)> chosen);

/// The same for the chosen results of one loop or task, which is replaced.
void stopCarryingIn(mlir::Operation *op, llvm::function_ref<bool(mlir::OpResult)> chosen);

mlir::Value indexConstant(mlir::OpBuilder &builder, mlir::Location location, int64_t value);

/// The value of a constant tensor or vector, or null.
mlir::DenseElementsAttr denseConstant(mlir::Value value);

/// Hands out distinct lower-case identifiers, which are safe in any generated text.
class UniqueNames {
public:
  std::string take(const llvm::Twine &wanted);

private:
  llvm::StringSet<> taken;
};

} // namespace lockstep::hardware
