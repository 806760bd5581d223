// A kernel's channels and tasks as C++ names and types.
#pragma once

#include "compiler/cxx/Code.h"
#include "compiler/hardware/hls/Arrays.h"

namespace lockstep::hardware::hls {

/// A port is an argument of the top function, which only the task that requests touches, and a
/// stream from that task to the one that takes the answers.
struct Link {
  const Channel *channel = nullptr;
  std::string variable; ///< Of the stream or the buffer.
  std::string source;   ///< The layer or the tensor that its data comes from.
  std::string carried;  ///< The type of its tokens or blocks.

  std::string argument; ///< Of a port, like the rest.
  std::string word;     ///< The type of what its bus moves at once.
  int64_t beats = 1;    ///< Words in a token.

  bool isPort() const { return !argument.empty(); }
  bool isBuffer() const { return mlir::isa<mlir::MemRefType>(channel->value.getType()); }
  std::string declareArgument() const;
  /// As a task takes the stream or the buffer.
  std::string declareParameter() const;
};

struct Wiring {
  explicit Wiring(const Design &design);

  const Link &linkOf(mlir::Value channel) const { return links.find(channel)->second; }
  const std::string &functionOf(const Task &task) const {
    return functions[&task - design.tasks.data()];
  }

  /// The task's links, in the order of its parameters, under short names that `scope` gives.
  llvm::MapVector<mlir::Value, Link> linksOf(const Task &task, cxx::Names &scope) const;

  const Design &design;
  llvm::MapVector<mlir::Value, Link> links;
  std::vector<std::string> functions;
  cxx::Names names; ///< Has all of those.
};

/// So many of `element` as one word.
std::string tokenType(mlir::Type element, int64_t lanes);

/// An element as it lies in a tensor's memory: in a power of two of bytes.
mlir::Type storedType(mlir::Type element);

} // namespace lockstep::hardware::hls
