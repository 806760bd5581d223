// A task's ops on streams and ports, as C++.
#pragma once

#include "compiler/cxx/Affine.h"
#include "compiler/cxx/Statements.h"
#include "compiler/hardware/hls/Wiring.h"

namespace lockstep::hardware::hls {

struct Transfers {
  /// The operands that writing the op will ask `statements` for.
  static llvm::SmallVector<mlir::Value> neededBy(mlir::Operation *op, const Link &link);
  /// Declares, in front of the loops, the variable of a read whose token is kept.
  static void declareKeeper(mlir::Value keeper, const Link &link, cxx::Code &code,
                            cxx::Statements &statements);

  /// `op` pushes or pops.
  void write(mlir::Operation *op, const Link &link);

  cxx::Code &code;
  cxx::Statements &statements;
  const cxx::Counters &counters;

private:
  /// Empty if the op has no guard.
  std::string conditionOf(mlir::Operation *op);
  /// The word of its port's argument at which the token starts.
  cxx::Expression addressOf(mlir::Operation *op, mlir::Value offset, const Link &link);
  void pop(mlir::Operation *op, const Link &link);
  void push(dataflow::StreamWriteOp op, const Link &link);
  void fetch(dataflow::ReadRequestOp op, const Link &link);
  void store(dataflow::WriteRequestOp op, const Link &link);
  /// A word of `element`s for each of `beats`, with the value's lanes.
  llvm::SmallVector<std::string> pack(mlir::Value value, mlir::Type element, int64_t beats,
                                      const Link &link);
  void writeWhenDue(mlir::Operation *op, std::vector<std::string> lines);
};

} // namespace lockstep::hardware::hls
