// A scheduled kernel as hardware: its tasks, the channels between them, and all their names.
#pragma once

#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/Channels.h"

#include "llvm/ADT/MapVector.h"

namespace lockstep::hardware {

/// One wire between a task and a channel. Its name starts with `<channel>_<role>`.
struct Pin {
  std::string role;
  bool fromTask = false;
  int64_t bits = 1;
};

/// A load or store of a box of elements.
struct MemoryAccess {
  mlir::Value memory;
  llvm::SmallVector<mlir::Value> offsets;
  llvm::SmallVector<int64_t> tile; ///< With the memory's rank.

  /// Empty unless `op` is a scalar load or a plain vector transfer.
  static std::optional<MemoryAccess> of(mlir::Operation *op);
};

/// How a buffer is cut so that a tile can be written and another read in every cycle. Elements that
/// always move together form a word. Each list has one entry per dimension, and at least one.
struct Banking {
  llvm::SmallVector<int64_t> word;                ///< In elements.
  llvm::SmallVector<int64_t> banks, rows;         ///< Words go round the banks, then down the rows.
  llvm::SmallVector<int64_t> writeTile, readTile; ///< In words.

  static Banking of(const MemoryAccess &write, const MemoryAccess &read);
  /// For each element of a tile as the memory orders them, word by word, its row-major position.
  llvm::SmallVector<int64_t> elementOrder(llvm::ArrayRef<int64_t> tileInWords) const;
};

struct Channel {
  std::string name;
  mlir::Value value;
  Banking banking;     ///< Of a buffer.
  bool writes = false; ///< Whether a port stores.
  std::string tensor;  ///< The manifest's name for a port's memory.

  /// The wires of the end that pushes or fills, or of the other: first the one that lets it
  /// proceed, then its strobe, and last its data.
  llvm::SmallVector<Pin> pins(bool producer) const;
};

struct Task {
  std::string name;
  dataflow::PipelineOp pipeline;
  llvm::SetVector<std::pair<const Channel *, int>> ends; ///< With 1 for the producer's end.
};

class Design {
public:
  /// Fails unless the entry is one scheduled kernel between its arguments and results.
  static llvm::Expected<std::unique_ptr<Design>> of(mlir::FunctionOpInterface entry);

  std::string topModule() const { return "kernel_" + name; }
  std::string taskModule(const Task &task) const { return "task_" + name + "_" + task.name; }
  const Channel &channel(mlir::Value value) const { return channels.find(value)->second; }

  std::string name;
  dataflow::KernelOp kernel;
  llvm::MapVector<mlir::Value, Channel> channels;
  std::vector<Task> tasks;
};

} // namespace lockstep::hardware
