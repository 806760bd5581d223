// What a generic records of the user's intrinsic that computes its tiles.
#pragma once

#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/TileOrder.h"

namespace lockstep::hardware {

/// On a `dataflow.instruction`: the digest of the declaration that it was mapped onto.
inline constexpr llvm::StringLiteral declarationAttribute = "lockstep.declaration";

/// The generic's body is one step of the meaning. Its first inputs are the meaning's operands, in
/// order, but for the accumulator, which is its output.
struct Instruction {
  static constexpr int64_t mostIterations = 16384;
  static constexpr int64_t mostElements = 4096; ///< Of a port.

  struct Port {
    int64_t elements = 1;
    dataflow::LinearForm element; ///< The one that an iteration of the tile touches.
  };

  llvm::SmallVector<int64_t> tile;  ///< By loop: the iterations that a call covers.
  llvm::SmallVector<int64_t> steps; ///< The loops that a call reduces, outermost first.
  llvm::SmallVector<Port> ports;    ///< The operands, then the result.
  std::optional<int64_t> accumulator;
  mlir::TypedAttr start; ///< Of a call's reduction, if no operand gives it.
  /// The name of the op that folds a call's result into the output. If null, the result replaces
  /// it.
  mlir::StringAttr fold;

  mlir::StringAttr module; ///< Null if the meaning stands in.
  mlir::StringAttr digest;
  int64_t latency = 0;
  Resources cost;

  /// Empty if the generic has none, or one that `verifyInstruction` refuses for its form.
  static std::optional<Instruction> of(mlir::linalg::GenericOp generic);
  void attachTo(mlir::linalg::GenericOp generic) const;

  int64_t iterations() const { return mlir::computeProduct(tile); }
  int64_t stepCount() const;
  /// The generic's operand behind a port.
  mlir::OpOperand &operandOf(mlir::linalg::GenericOp generic, int64_t port) const;
};

/// Fails if the generic records an instruction that does not suit it.
mlir::LogicalResult verifyInstruction(mlir::linalg::GenericOp generic);

/// Whether a user's module does the work of the generic's body.
bool runsOnModule(mlir::linalg::GenericOp generic);

/// What all its copies take.
Resources costOf(dataflow::InstructionOp call);

} // namespace lockstep::hardware
