// How tiles get from a task or from memory to a task that wants another order. The planner prices
// the same routes that fusion builds.
#pragma once

#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/PortChoice.h"
#include "compiler/hardware/itensors/Order.h"

namespace lockstep::hardware {

/// A tensor as a task sees it: a source, perhaps reshaped, and then perhaps padded with a constant.
struct View {
  mlir::Value source;
  mlir::RankedTensorType sourceType, type; ///< The second is before the pad.
  mlir::tensor::PadOp pad;

  static View of(mlir::Value tensor);
  bool isArgument() const { return mlir::isa<mlir::BlockArgument>(source); }
  /// Whether the source is a weight behind an AXI port, and so can be stored in any order of tiles.
  bool isPackable() const;
};

struct MemoryLimits {
  /// A tensor that would be read more often is held on chip instead, unless it is too large.
  static constexpr int64_t maxReads = 8;

  int64_t wordBits = 256;
  int64_t interval = 1;
  int64_t largestBufferBits = INT64_MAX;
  PortChoice ports;
  int64_t channels = 1;

  /// For the module around `op`.
  static MemoryLimits of(const Board &board, mlir::Operation *op);

  /// The cycles from one token to the next.
  int64_t intervalOf(bool isIo) const;
  /// The lengths of run that a port moves as one token, rising from 1.
  llvm::SmallVector<int64_t> runsOf(mlir::ShapedType type, bool isIo) const;
  /// Whether a port can move each of these tiles as one token.
  bool suits(const Order &order, mlir::ShapedType type, bool isIo) const;
};

/// What a bank or a lane of a FIFO costs, as if it were storage.
inline constexpr int64_t laneBits = 128;

struct Route {
  enum class Step : uint8_t { Reshape, Convert, Pad };

  Order first; ///< Of the producer or the DMA.
  llvm::SmallVector<std::pair<Step, Order>, 3> steps;

  int64_t storedBits = 0;
  int64_t banks = 0;
  double lag = 0;           ///< As a converter's.
  int64_t mostTokens = 0;   ///< On any stretch between two converters.
  int64_t movingCycles = 0; ///< What a DMA from memory takes.

  /// From a task that makes the view's source.
  static Route fromStream(const View &view, const Order &made, const Order &wanted);
  /// From memory, for a task that runs for `cycles`.
  static Route fromMemory(const View &view, const Order &wanted, int64_t cycles,
                          const MemoryLimits &memory);
  /// To memory, which takes the view.
  static Route toMemory(const View &view, const Order &made, const MemoryLimits &memory,
                        bool isResult);
};

/// Whether a DMA can move each of these tiles in one access to a memory of such words.
bool suitsMemory(const Order &order, mlir::ShapedType type, int64_t wordBits);

/// The order in which a DMA moves runs of `length`, so that a converter to or from `other` holds
/// little. It repeats the tensor at most `reads` times, and if it `crops`, leaves out large parts
/// that `other` does not reach.
Order memoryOrder(mlir::ShapedType type, int64_t length, const Order &other, int64_t reads = 1,
                  bool crops = false);

/// How often the order moves the tensor's elements, rounded up.
int64_t readsOf(const Order &order, mlir::ShapedType type);

} // namespace lockstep::hardware
