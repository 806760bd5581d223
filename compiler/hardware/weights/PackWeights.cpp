#include "compiler/hardware/Levels.h"
#include "compiler/hardware/PortChoice.h"
#include "compiler/hardware/TensorPasses.h"
#include "compiler/hardware/itensors/Kernels.h"
#include "compiler/hardware/itensors/Lanes.h"
#include "compiler/hardware/itensors/Tasks.h"
#include "compiler/hardware/streams/Addresses.h"
#include "compiler/hardware/weights/ChannelShares.h"
#include "compiler/hardware/weights/Weights.h"
#include "semantics/ir/dataflow/Channels.h"

using namespace mlir;
using namespace lockstep::dataflow;
using llvm::divideCeilSigned;

namespace lockstep::hardware {

#define GEN_PASS_DEF_PACKWEIGHTS
#include "compiler/hardware/TensorPasses.h.inc"

/// On a kernel: its weights have their layout.
static constexpr llvm::StringLiteral packedAttribute = "lockstep.packed";

namespace {

/// What one DMA moves. That of a weight is cut into stripes: tensors with a row for each tile, each
/// behind a port of its own.
struct Flow {
  int64_t tokens = 1;
  int64_t tokenBytes = 1;
  vector::TransferReadOp read; ///< Null unless it is a weight's.
  LinearForm start;            ///< Of a tile, by the counters of the loops around `read`.
  int64_t stripeBytes = maxTokenBits / 8;

  /// The bytes of a row of each stripe. They are powers of two.
  SmallVector<int64_t> stripes() const {
    SmallVector<int64_t> all(tokenBytes / stripeBytes, stripeBytes);
    if (int64_t rest = tokenBytes % stripeBytes)
      all.push_back(static_cast<int64_t>(llvm::PowerOf2Ceil(rest)));
    return all;
  }
};

} // namespace

static bool packsInPairs(Type element) { return element.isInteger(4); }

static Flow flowOf(KernelOp kernel, BlockArgument argument) {
  auto read =
      argument.hasOneUse() ? dyn_cast<vector::TransferReadOp>(*argument.user_begin()) : nullptr;
  if (!read)
    return {};
  VectorType tile = read.getVectorType();
  Flow flow{computeProduct(tripsAround(read)),
            tile.getNumElements() * elementBytes(tile.getElementType())};
  std::optional<MemoryAccess> access = MemoryAccess::of(read);
  std::optional<LinearForm> start = access ? startOf(*access, read) : std::nullopt;
  Value source = kernel.getOperand(argument.getArgNumber());
  if (!start || !isExternalWeight(source) ||
      PortChoice::of(kernel).kindFor(isa<BlockArgument>(source)) != PortKind::External)
    return flow;
  flow.read = read;
  flow.start = *start;
  if (packsInPairs(tile.getElementType()))
    flow.tokenBytes = divideCeilSigned(flow.tokenBytes, 2);
  return flow;
}

/// Halves the stripes of whichever weight would be latest, while that helps.
static void chooseStripes(SmallVector<Flow> &flows, const Board &board, int64_t enoughCycles) {
  int64_t wordBytes = board.memory.wordBits / 8;
  SmallVector<Flow> trial = flows;
  for (double best = HUGE_VAL;;) {
    SmallVector<int64_t> words;
    SmallVector<Flow *> owners;
    for (Flow &flow : trial)
      for (int64_t bytes : flow.stripes()) {
        words.push_back(flow.tokens * divideCeilSigned(bytes, wordBytes));
        owners.push_back(&flow);
      }
    Flow *latest = nullptr;
    double worst = 0;
    double sum = 0;
    for (auto [flow, own, share] : llvm::zip(owners, words, shareChannels(words, board))) {
      // The fourth power weighs the latest most, and still tells how the others fare.
      sum += std::pow(share.lateness, 4) / static_cast<double>(flow->stripes().size());
      if (flow->read && own > flow->tokens && own > enoughCycles && share.lateness > worst)
        std::tie(latest, worst) = std::pair(flow, share.lateness);
    }
    if (best != HUGE_VAL && std::ssize(words) > 2 * board.memory.channels)
      return;
    if (sum < best)
      std::tie(flows, best) = std::pair(trial, sum);
    if (!latest)
      return;
    latest->stripeBytes = latest->stripes().front() / 2;
  }
}

/// For a weight's elements: each stripe's rows, with the tiles in the order in which they are read.
static std::vector<Tensor> stripe(const Tensor &weight, const Flow &flow,
                                  const StridedWalk &tiles) {
  StridedWalk within;
  for (auto [size, stride] : llvm::zip(MemoryAccess::of(flow.read).value_or(MemoryAccess()).tile,
                                       computeStrides(weight.shape())))
    within.addInnerLoop(size, stride);
  SmallVector<int64_t> lanes = within.positions();
  SmallVector<int64_t> starts = tiles.positions();
  bool inPairs = packsInPairs(weight.elementType());
  int64_t bytes = elementBytes(weight.elementType());
  Type stored = inPairs ? IntegerType::get(weight.type().getContext(), 8) : weight.elementType();
  ArrayRef<uint8_t> from = weight.bytes();

  std::vector<Tensor> stripes;
  ArrayRef<int64_t> rest = lanes;
  for (int64_t rowBytes : flow.stripes()) {
    int64_t count = rowBytes / bytes;
    ArrayRef<int64_t> own = rest.take_front(count * (inPairs ? 2 : 1));
    rest = rest.drop_front(own.size());
    uint8_t *row = stripes.emplace_back(RankedTensorType::get({std::ssize(starts), count}, stored))
                       .mutableBytes()
                       .data();
    for (int64_t start : starts) {
      for (auto [lane, offset] : llvm::enumerate(own))
        if (inPairs)
          row[lane / 2] |= from[start + offset] << (4 * (lane % 2));
        else
          std::copy_n(&from[(start + offset) * bytes], bytes, &row[lane * bytes]);
      row += rowBytes;
    }
  }
  return stripes;
}

static Value buildJoined(ImplicitLocOpBuilder &builder, ArrayRef<Value> parts) {
  if (parts.size() == 1)
    return parts.front();
  Value low = buildJoined(builder, parts.take_front(parts.size() / 2));
  Value high = buildJoined(builder, parts.drop_front(parts.size() / 2));
  int64_t lanes = cast<VectorType>(low.getType()).getNumElements() +
                  cast<VectorType>(high.getType()).getNumElements();
  return vector::ShuffleOp::create(builder, low, high, llvm::to_vector(llvm::seq(lanes)));
}

/// The low half of each byte is the earlier element.
static Value buildUnpacked(ImplicitLocOpBuilder &builder, Value bytes, Type element) {
  int64_t count = cast<VectorType>(bytes.getType()).getNumElements();
  auto type = VectorType::get({count}, element);
  Value four = widenToLanes(builder, arith::ConstantIntOp::create(builder, 4, 8), count);
  Value low = arith::TruncIOp::create(builder, type, bytes);
  Value high = arith::TruncIOp::create(builder, type, arith::ShRSIOp::create(builder, bytes, four));
  StridedWalk inTurn;
  inTurn.addInnerLoop(count, 1);
  inTurn.addInnerLoop(2, count);
  return vector::ShuffleOp::create(builder, low, high, inTurn.positions());
}

/// Gives the new operands of the kernel, which get arguments right after the weight's.
static SmallVector<Value> pack(KernelOp kernel, BlockArgument argument, Flow flow) {
  SmallVector<scf::ForOp> loops = loopsAround(flow.read);
  ImplicitLocOpBuilder builder(flow.read.getLoc(), flow.read);
  // Loops that do not move the tile would only repeat rows.
  StridedWalk tiles{.start = flow.start.constant};
  AffineExpr row = builder.getAffineConstantExpr(0);
  SmallVector<OpFoldResult> indices;
  for (auto [position, loop, trips, stride] :
       llvm::enumerate(loops, tripsAround(flow.read), flow.start.coefficients)) {
    indices.push_back(loop.getInductionVar());
    if (stride == 0)
      continue;
    tiles.addInnerLoop(trips, stride);
    row = row * trips + (builder.getAffineDimExpr(position) -
                         getConstantIntValue(loop.getLowerBound()).value_or(0))
                            .floorDiv(getConstantIntValue(loop.getStep()).value_or(1));
  }
  SmallVector<Value> stripes =
      deriveWeights(kernel.getOperand(argument.getArgNumber()),
                    [&](const Tensor &weight) { return stripe(weight, flow, tiles); });
  if (stripes.empty())
    return stripes;

  Values position{
      getValueOrCreateConstantIndexOp(
          builder, builder.getLoc(),
          affine::makeComposedFoldedAffineApply(builder, builder.getLoc(),
                                                AffineMap::get(loops.size(), 0, row), indices)),
      indexConstant(builder, builder.getLoc(), 0)};
  Values parts;
  for (auto [number, tensor] : llvm::enumerate(stripes)) {
    auto type = cast<RankedTensorType>(tensor.getType());
    Value inside = kernel.getBody()->insertArgument(argument.getArgNumber() + 1 + number, type,
                                                    argument.getLoc());
    parts.push_back(vector::TransferReadOp::create(
        builder, VectorType::get({type.getDimSize(1)}, type.getElementType()), inside, position,
        std::nullopt, ArrayRef<bool>(true)));
  }
  VectorType tile = flow.read.getVectorType();
  Value all = buildJoined(builder, parts);
  if (packsInPairs(tile.getElementType()))
    all = buildUnpacked(builder, all, tile.getElementType());
  all = pickLanes(builder, all, llvm::to_vector(llvm::seq(tile.getNumElements())));
  flow.read.replaceAllUsesWith(reshapeVector(builder, all, tile));
  flow.read.erase();
  kernel.getBody()->eraseArgument(argument.getArgNumber());
  return stripes;
}

static void packWeights(KernelOp kernel, const Board &board) {
  SmallVector<BlockArgument> arguments(kernel.getBody()->getArguments());
  auto flows =
      llvm::map_to_vector(arguments, [&](BlockArgument each) { return flowOf(kernel, each); });
  if (kernel->hasAttr(packedAttribute) ||
      llvm::none_of(flows, [](const Flow &flow) { return flow.read != nullptr; }))
    return;
  int64_t wordBytes = board.memory.wordBits / 8;
  for (Type result : kernel.getResultTypes())
    flows.push_back({divideCeilSigned(tokenBits(result), 8 * wordBytes), wordBytes});
  // Tasks that wait for each other add up, so a DMA gains from being faster than the slowest.
  chooseStripes(flows, board, iterationsOf(kernel) / 4);

  for (auto [argument, flow] : llvm::zip(arguments, flows)) {
    unsigned position = argument.getArgNumber();
    if (SmallVector<Value> stripes =
            flow.read ? pack(kernel, argument, flow) : SmallVector<Value>();
        !stripes.empty())
      kernel.getInputsMutable().slice(position, 1).assign(stripes);
  }
  kernel->setAttr(packedAttribute, UnitAttr::get(kernel.getContext()));
  eraseDeadOps(kernel);
}

namespace {

struct PackWeights : impl::PackWeightsBase<PackWeights> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Board> chosen = readBoard(board, getOperation());
    if (failed(chosen))
      return signalPassFailure();
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      packWeights(kernel, *chosen);
    eraseUnusedWeights(getOperation());
  }
};

} // namespace
} // namespace lockstep::hardware
