// A scheduled kernel as hardware: its tasks, the channels between them, and all their names.
#pragma once

#include "compiler/hardware/Banking.h"
#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Ports.h"

#include "llvm/ADT/MapVector.h"

namespace lockstep::hardware {

/// One wire between a task and a channel. Its name starts with `<channel>_<role>`.
struct Pin {
  std::string role;
  bool fromTask = false;
  int64_t bits = 1;
};

struct Channel {
  std::string name;
  mlir::Value value;
  Banking banking;     ///< Of a buffer.
  bool writes = false; ///< Whether a port stores.
  std::string tensor;  ///< The manifest's name for a port's memory.
  dataflow::PortTraits port;

  /// The wires of the end that pushes or fills, or of the other: first the one that lets it
  /// proceed, then its strobe, and last its data.
  llvm::SmallVector<Pin> pins(bool producer) const;
};

struct Task {
  std::string name;
  dataflow::PipelineOp pipeline;
  llvm::SetVector<std::pair<const Channel *, int>> ends; ///< With 1 for the producer's end.
};

/// One kernel.
struct Design {
  std::string topModule() const { return "kernel_" + name; }
  std::string axiModule() const { return "axi_" + name; }
  std::string taskModule(const Task &task) const { return "task_" + name + "_" + task.name; }
  const Channel &channel(mlir::Value value) const { return channels.find(value)->second; }

  std::string name;
  dataflow::KernelOp kernel;
  llvm::MapVector<mlir::Value, Channel> channels;
  std::vector<Task> tasks;
};

/// A function that the host runs, with the manifest's names for what it takes and gives.
struct HostStep {
  mlir::func::FuncOp function;
  size_t kernelsBefore = 0;
  std::vector<std::string> inputs, outputs;
};

/// The kernels, which run one after the other, and the external memory that they share.
struct System {
  /// Fails unless the entry is scheduled kernels, and host steps, between its arguments and
  /// results.
  static llvm::Expected<System> of(mlir::FunctionOpInterface entry);

  std::vector<std::unique_ptr<Design>> designs;
  llvm::SmallVector<mlir::memref::GetGlobalOp> weights; ///< Each is `weight_N`.
  llvm::SmallVector<mlir::ShapedType> workspace;        ///< Each is `workspace_N`.
  std::vector<HostStep> hostSteps;
};

/// The value of a constant global, if it is present.
std::optional<Tensor> contentsOf(mlir::memref::GetGlobalOp table);

/// The file from which the bench loads a tensor, or to which it saves one.
std::string hexFileOf(llvm::StringRef tensor);

} // namespace lockstep::hardware
