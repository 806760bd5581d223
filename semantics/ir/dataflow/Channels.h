// One view of the ops that tasks apply to streams, buffers and ports.
#pragma once

#include "semantics/ir/dataflow/Dataflow.h"

#include <optional>

namespace lockstep::dataflow {

struct ChannelAccess {
  enum class Kind : uint8_t {
    Push,    ///< A stream write, or a request.
    Pop,     ///< A stream read, or a response.
    Acquire, ///< Of a buffer's half, like the next two.
    Release,
    Touch, ///< A load or store.
  };

  Kind kind = Kind::Push;
  mlir::Value channel;
  mlir::Value guard;     ///< Null if it happens in every iteration.
  bool producer = false; ///< Whether it is at the end that pushes or fills.

  /// Empty if `op` touches no channel.
  static std::optional<ChannelAccess> of(mlir::Operation *op);
};

struct ChannelUse {
  mlir::Operation *op = nullptr;
  mlir::Operation *task = nullptr; ///< The task around it, or the call that leads to it; or null.
  std::optional<ChannelAccess> access; ///< Of this channel. Empty only in IR that does not verify.
};

/// The ops on a declared channel, those in task functions included.
llvm::SmallVector<ChannelUse> usesOf(mlir::Value channel);

/// The name that a `stream`, `buffer` or `port` op gave its result.
llvm::StringRef channelName(mlir::Value channel);

/// The bits of a scalar, or of all of a tile's elements.
int64_t tokenBits(mlir::Type token);

} // namespace lockstep::dataflow
