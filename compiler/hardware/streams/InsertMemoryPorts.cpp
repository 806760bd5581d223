#include "compiler/hardware/Banking.h"
#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/PortChoice.h"
#include "compiler/hardware/StreamPasses.h"
#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Runs.h"
#include "compiler/hardware/streams/Addresses.h"
#include "compiler/hardware/weights/ChannelShares.h"
#include "semantics/ir/dataflow/Memories.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

#define GEN_PASS_DEF_INSERTMEMORYPORTS
#include "compiler/hardware/StreamPasses.h.inc"

/// What Vitis's own masters use, and the most that HBM takes in one piece.
static constexpr int64_t longestBurst = 16;
/// Enough for a token in every cycle where the answers come from on the chip.
static constexpr int64_t nearOutstanding = 4;

namespace {

/// A new task with the loops that stand around an op of another.
class Companion {
public:
  Companion(Operation *op, StringRef suffix, OpBuilder &at)
      : source(op->getParentOfType<TaskOp>()), builder(op->getLoc(), at) {
    auto task =
        TaskOp::create(builder, TypeRange(), (source.getName() + suffix).str(), ValueRange());
    builder.createBlock(&task.getRegion());
    builder.setInsertionPoint(YieldOp::create(builder));
    enter(op->getParentOp());
  }

  /// The value as the new task computes it.
  Value copy(Value value) {
    Operation *op = value.getDefiningOp();
    if (copies.contains(value) || !source.getRegion().isAncestor(value.getParentRegion()))
      return copies.lookupOrDefault(value);
    isOnIndices = isOnIndices && op && isPure(op) && op->getNumRegions() == 0;
    if (!isOnIndices)
      return value;
    for (Value operand : op->getOperands())
      copy(operand);
    return builder.clone(*op, copies)->getResult(cast<OpResult>(value).getResultNumber());
  }

  TaskOp source;
  ImplicitLocOpBuilder builder;
  bool isOnIndices = true; ///< Whether all that was copied depends on loop indices alone.

private:
  void enter(Operation *parent) {
    auto loop = dyn_cast<scf::ForOp>(parent);
    isOnIndices = isOnIndices && (loop || parent == source);
    if (!loop)
      return;
    enter(loop->getParentOp());
    Value lower = copy(loop.getLowerBound());
    Value upper = copy(loop.getUpperBound());
    auto twin = scf::ForOp::create(builder, lower, upper, copy(loop.getStep()));
    copies.map(loop.getInductionVar(), twin.getInductionVar());
    builder.setInsertionPoint(twin.getBody()->getTerminator());
  }

  IRMapping copies;
};

} // namespace

static Value asToken(ImplicitLocOpBuilder &builder, Value value, VectorType token) {
  if (isa<VectorType>(value.getType()))
    return reshapeVector(builder, value, token);
  return vector::BroadcastOp::create(builder, token, value);
}

static Value fromToken(ImplicitLocOpBuilder &builder, Value token, Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return reshapeVector(builder, token, vector);
  return vector::ExtractOp::create(builder, token, 0);
}

static bool isArgumentOrResult(Value memory) {
  Value root = rootMemory(memory);
  Operation *end = root.getParentBlock()->getTerminator();
  return isa<BlockArgument>(root) ||
         llvm::is_contained(llvm::map_range(end->getOperands(), rootMemory), root);
}

/// Bursts are aligned to their own size, so that none crosses a page.
static void markBursts(PortOp port, StridedWalk walk) {
  int64_t elements = port.getType().getTokenType().getNumElements();
  if (walk.loops.empty() || walk.loops.back().stride != elements)
    return;
  int64_t run = walk.loops.pop_back_val().trips;
  int64_t burst = longestBurst;
  while (burst > 1 && (burst >= 2 * run || !isAligned(walk, burst * elements) ||
                       burst * PortTraits::of(port).tokenBytes > PortTraits::pageBytes))
    burst /= 2;
  if (burst > 1)
    port->setAttr(burstAttribute, DenseI64ArrayAttr::get(port.getContext(), {burst, run}));
}

static LogicalResult markTiles(PortOp port, const MemoryAccess &access, Operation *op) {
  for (auto [offset, size, extent] :
       llvm::zip(access.offsets, access.tile, port.getMemory().getType().getShape()))
    if (std::optional<StridedWalk> walk = walkOf(offset, op);
        size > 1 && (extent % size != 0 || !walk || !isAligned(*walk, size)))
      return op->emitOpError("needs to move tiles that cut on-chip memory into equal parts");
  port->setAttr(portTileAttribute, DenseI64ArrayAttr::get(port.getContext(), access.tile));
  return success();
}

/// Gives the port the attribute of its kind, if the access is one that such a port can make.
static LogicalResult mark(PortOp port, PortKind kind, const MemoryAccess &access, Operation *op) {
  if (kind == PortKind::OnChip)
    return markTiles(port, access, op);
  MemRefType memory = port.getMemory().getType();
  int64_t elements = computeProduct(access.tile);
  if (!isRun(access.tile, memory.getShape()) || !llvm::isPowerOf2_64(elements))
    return op->emitOpError("needs to move consecutive elements, a power of two of them");
  std::optional<StridedWalk> walk = walkOf(access, op);
  if (kind == PortKind::External) {
    if (walk)
      markBursts(port, *walk);
    return success();
  }
  StridedWalk once;
  once.addInnerLoop(memory.getNumElements() / elements, elements);
  if (walk != once)
    return op->emitOpError("needs to move its tensor once, in row-major order, to be a stream");
  port->setAttr(sequentialAttribute, UnitAttr::get(port.getContext()));
  return success();
}

/// What a request names: the first element, or on chip the tile.
static Value addressOf(ImplicitLocOpBuilder &builder, const MemoryAccess &access, PortKind kind) {
  if (kind != PortKind::OnChip)
    return access.flatOffset(builder);
  AffineExpr number = builder.getAffineConstantExpr(0);
  for (auto [dimension, size, extent] :
       llvm::enumerate(access.tile, cast<ShapedType>(access.memory.getType()).getShape()))
    number = number * (extent / size) + builder.getAffineDimExpr(dimension).floorDiv(size);
  return affine::makeComposedAffineApply(builder, builder.getLoc(),
                                         AffineMap::get(access.tile.size(), 0, number),
                                         getAsOpFoldResult(access.offsets));
}

/// An external port's interval is set later, when all that share its channel are known.
static void setTiming(PortOp port, const Board &board) {
  PortTraits traits = PortTraits::of(port);
  bool isExternal = traits.kind == PortKind::External;
  port.setLatency(isExternal ? std::max(board.memory.latency, traits.cellLatency() + 1)
                             : traits.cellLatency());
  // A long token is several of the memory's words, so fewer cover its latency.
  int64_t words = llvm::divideCeilSigned(8 * traits.tokenBytes, board.memory.wordBits);
  int64_t far = std::max(board.memory.outstanding / words,
                         std::min(board.memory.outstanding, 2 * traits.burst));
  port.setOutstanding(isExternal ? far : nearOutstanding);
}

static LogicalResult split(Operation *op, const Board &board) {
  auto task = op->getParentOfType<TaskOp>();
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  if (!access || !task || !isa<KernelOp>(task->getParentOp()))
    return op->emitOpError("reaches external memory, which takes a task's plain load, store or "
                           "vector transfer");
  auto memory = cast<MemRefType>(access->memory.getType());
  if (!memory.getLayout().isIdentity())
    return op->emitOpError("needs row-major memory");

  ImplicitLocOpBuilder builder(op->getLoc(), task);
  auto token = VectorType::get({computeProduct(access->tile)}, memory.getElementType());
  auto port = PortOp::create(builder, PortType::get(builder.getContext(), token), task.getName(),
                             access->memory, 1, 1, 1);
  PortKind kind = PortChoice::of(op).kindFor(isArgumentOrResult(access->memory));
  if (failed(mark(port, kind, *access, op)))
    return failure();
  bool writes = op->getNumResults() == 0;
  if (writes)
    builder.setInsertionPointAfter(task);
  Companion other(op, writes ? "_confirm" : "_request", builder);
  builder.setInsertionPoint(op);
  if (writes) {
    WriteResponseOp::create(other.builder, port, /*guard=*/Value());
    Value data = asToken(builder, op->getOperand(0), token);
    WriteRequestOp::create(builder, data, port, addressOf(builder, *access, kind), Value());
  } else {
    for (Value &offset : access->offsets)
      offset = other.copy(offset);
    ReadRequestOp::create(other.builder, port, addressOf(other.builder, *access, kind), Value());
    op->getResult(0).replaceAllUsesWith(fromToken(
        builder, ReadResponseOp::create(builder, port, Value()), op->getResult(0).getType()));
  }
  if (!other.isOnIndices)
    return op->emitOpError("needs to stand in plain loops, and to read external memory at an "
                           "address that depends on their indices alone");
  op->erase();
  setTiming(port, board);
  return success();
}

static SmallVector<ChannelShare> shareAmong(ArrayRef<PortOp> ports, const Board &board) {
  auto words = llvm::map_to_vector(ports, [&](PortOp port) {
    int64_t perToken =
        llvm::divideCeilSigned(8 * PortTraits::of(port).tokenBytes, board.memory.wordBits);
    return perToken * computeProduct(tripsAround(*port->user_begin()));
  });
  // A kernel's memories are in the order of the program, and its DMAs need not be.
  auto order = llvm::to_vector(llvm::seq(ports.size()));
  auto rank = [&](size_t port) {
    auto input = dyn_cast<BlockArgument>(PortOp(ports[port]).getMemory());
    return std::pair(input ? input.getArgNumber() : 0, port);
  };
  if (std::ssize(ports) > board.memory.channels)
    llvm::sort(order, [&](size_t a, size_t b) { return rank(a) < rank(b); });
  SmallVector<ChannelShare> shares(ports.size());
  for (auto [port, share] : llvm::zip(
           order,
           shareChannels(llvm::map_to_vector(order, [&](size_t at) { return words[at]; }), board)))
    shares[port] = share;
  return shares;
}

/// Ports that a connectivity puts on one channel take turns. Without one, they are dealt out here.
static LogicalResult setIntervals(KernelOp kernel, const Board &board) {
  auto channels = kernel->getAttrOfType<DenseI64ArrayAttr>(channelsAttribute);
  auto channelOf = [&](PortOp port) -> int64_t {
    auto input = dyn_cast<BlockArgument>(port.getMemory());
    return channels && input && input.getArgNumber() < channels.size()
               ? channels[input.getArgNumber()]
               : 0;
  };
  auto ports = llvm::filter_to_vector(kernel.getOps<PortOp>(), [](PortOp port) {
    return PortTraits::of(port).kind == PortKind::External;
  });
  SmallVector<int64_t> taken = llvm::map_to_vector(ports, channelOf);
  for (auto [port, share] : llvm::zip(ports, shareAmong(ports, board))) {
    if (channelOf(port) >= board.memory.channels)
      return emitError(kernel.getLoc())
             << "the connectivity uses channel " << channelOf(port) << ", and board '" << board.name
             << "' has " << board.memory.channels << "; generate it with that 'num-hbm-port'";
    int64_t turns = channels ? llvm::count(taken, channelOf(port)) : share.turns;
    if (!channels && std::ssize(ports) > board.memory.channels)
      port->setAttr(portChannelAttribute, Builder(port).getI64IntegerAttr(share.channel));
    int64_t bytes = PortTraits::of(port).tokenBytes;
    int64_t word = std::min({bytes, board.memory.wordBits / 8, PortTraits::widestBeatBytes});
    port.setInterval(turns * llvm::divideCeilSigned(bytes, word) * board.requestInterval(word));
  }
  return success();
}

/// A form that was saved without AXI masters may have a port that is faster than they are.
static void allowForCells(PortOp port) {
  PortTraits traits = PortTraits::of(port);
  if (traits.kind != PortKind::External)
    return;
  port.setLatency(std::max<uint64_t>(port.getLatency(), traits.cellLatency() + 1));
  port.setInterval(std::max<uint64_t>(port.getInterval(), traits.beats()));
}

static LogicalResult insertPorts(KernelOp kernel, const Board &board) {
  llvm::for_each(kernel.getOps<PortOp>(), allowForCells);
  SmallVector<Operation *> accesses;
  DenseMap<Value, int> directions;
  for (Value memory : kernel.getBody()->getArguments())
    for (Operation *user : memory.getUsers()) {
      if (isa<PortOp>(user))
        continue;
      accesses.push_back(user);
      int &direction = directions[rootMemory(memory)];
      direction |= user->getNumResults() == 0 ? 1 : 2;
      if (direction == 3)
        return user->emitOpError("needs memory that its kernel either reads or writes, since "
                                 "ports keep no order among each other");
    }
  for (Operation *access : accesses)
    if (failed(split(access, board)))
      return failure();
  if (accesses.empty() && !kernel->hasAttr(channelsAttribute))
    return success();
  eraseDeadOps(kernel);
  return setIntervals(kernel, board);
}

namespace {

struct InsertMemoryPorts : impl::InsertMemoryPortsBase<InsertMemoryPorts> {
  using InsertMemoryPortsBase::InsertMemoryPortsBase;

  void runOnOperation() override {
    FailureOr<Board> chosen = loadBoard(board, getOperation());
    if (failed(chosen) || failed(requireTasks(getOperation())) ||
        failed(forEach<KernelOp>(getOperation(), [&](KernelOp kernel) {
          return success(
              succeeded(requireNone<affine::AffineForOp>(kernel, "lockstep-lower-affine-loops")) &&
              succeeded(insertPorts(kernel, *chosen)));
        })))
      signalPassFailure();
  }
};

} // namespace
} // namespace lockstep::hardware
