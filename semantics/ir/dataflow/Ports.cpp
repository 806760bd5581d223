#include "semantics/ir/dataflow/Ports.h"

#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Memories.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lockstep::dataflow {

PortTraits PortTraits::of(PortOp port) {
  VectorType token = port.getType().getTokenType();
  PortTraits traits{.tokenBytes = token.getNumElements() * elementBytes(token.getElementType())};
  traits.writes =
      llvm::any_of(usesOf(port), [](const ChannelUse &use) { return isa<WriteRequestOp>(use.op); });
  if (auto burst = port->getAttrOfType<DenseI64ArrayAttr>(burstAttribute))
    std::tie(traits.burst, traits.run) = std::pair(burst[0], burst[1]);
  if (auto tile = port->getAttrOfType<DenseI64ArrayAttr>(portTileAttribute))
    std::tie(traits.kind, traits.tile) = std::pair(PortKind::OnChip, tile.asArrayRef());
  if (port->hasAttr(sequentialAttribute))
    traits.kind = PortKind::Stream;
  return traits;
}

static bool isBurst(Attribute attribute) {
  constexpr int64_t longestBurst = 256;
  auto numbers = dyn_cast<DenseI64ArrayAttr>(attribute);
  return numbers && numbers.size() == 2 && llvm::isPowerOf2_64(numbers[0]) && numbers[0] > 0 &&
         numbers[0] <= longestBurst && numbers[1] > 0 && numbers[1] <= INT32_MAX;
}

static bool isTileOf(Attribute attribute, PortOp port) {
  auto tile = dyn_cast<DenseI64ArrayAttr>(attribute);
  return tile &&
         llvm::all_of_zip(
             tile.asArrayRef(), port.getMemory().getType().getShape(),
             [](int64_t size, int64_t extent) { return size > 0 && extent % size == 0; }) &&
         computeProduct(tile.asArrayRef()) == port.getType().getTokenType().getNumElements();
}

LogicalResult PortTraits::verify(PortOp port) {
  Attribute burst = port->getAttr(burstAttribute);
  Attribute tile = port->getAttr(portTileAttribute);
  if (llvm::count(std::array{burst, tile, port->getAttr(sequentialAttribute)}, nullptr) < 2)
    return port.emitOpError("needs at most one of a burst, a tile and a sequence [port_c2]");
  if (burst && !isBurst(burst))
    return port.emitOpError("needs a burst that is a power of two up to 256, and a run, got ")
           << burst << " [port_c2]";
  if (tile && !isTileOf(tile, port))
    return port.emitOpError("needs a tile that divides its memory and has a token's elements, got ")
           << tile << " [port_c2]";
  return success();
}

int64_t queueDepth(PortOp port) {
  Traffic traffic = trafficOf(port.getMemory());
  int64_t tokens =
      (traffic.read + traffic.written) / port.getType().getTokenType().getNumElements();
  int64_t open = static_cast<int64_t>(port.getOutstanding()) + PortTraits::of(port).burst - 1;
  return std::clamp<int64_t>(tokens, 1, open);
}

PortClock::PortClock(PortOp port)
    : traits(PortTraits::of(port)), latency(static_cast<int64_t>(port.getLatency())),
      interval(static_cast<int64_t>(port.getInterval())) {}

int64_t PortClock::answer(int64_t requestCycle) {
  int64_t earlier = position % traits.burst;
  position = (position + 1) % traits.run;
  bool isLast = position % traits.burst == 0;
  if (traits.writes && !isLast)
    return requestCycle + 1;
  if (traits.writes || earlier == 0)
    nextTransfer = std::max(nextTransfer, requestCycle);
  int64_t transfer = nextTransfer + (traits.writes ? earlier * interval : 0);
  nextTransfer = transfer + interval;
  return std::max(transfer + latency, requestCycle + 1);
}

} // namespace lockstep::dataflow
