#include "compiler/hardware/verilog/Buses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

/// One channel of an AXI bus: its payload, and the handshake.
static void addChannel(Bus &bus, const std::string &name, bool leaves,
                       ArrayRef<std::pair<const char *, int64_t>> payload) {
  for (auto [role, bits] : payload)
    bus.pins.push_back({name + role, leaves, bits});
  bus.pins.push_back({name + "valid", leaves});
  bus.pins.push_back({name + "ready", !leaves});
}

static Bus masterOf(const Channel &port) {
  Bus bus{"axi4", "m_axi_" + port.name};
  int64_t bits = dataBits(port);
  addChannel(bus, port.writes ? "aw" : "ar", true,
             {{"id", 1}, {"addr", 64}, {"len", 8}, {"size", 3}, {"burst", 2}});
  if (port.writes) {
    addChannel(bus, "w", true, {{"data", bits}, {"strb", bits / 8}, {"last", 1}});
    addChannel(bus, "b", false, {{"id", 1}, {"resp", 2}});
  } else {
    addChannel(bus, "r", false, {{"id", 1}, {"data", bits}, {"resp", 2}, {"last", 1}});
  }
  return bus;
}

static Bus streamOf(const Channel &port) {
  Bus bus{"axi4-stream", (port.writes ? "m_axis_" : "s_axis_") + port.name};
  addChannel(bus, "t", port.writes, {{"data", dataBits(port)}});
  if (port.writes)
    bus.pins.push_back({"tlast", true});
  return bus;
}

Bus Bus::of(const Channel &port) {
  if (port.port.kind == PortKind::External)
    return masterOf(port);
  if (port.port.kind == PortKind::Stream)
    return streamOf(port);
  Bus bus{"ram", "ram_" + port.name, {{"row", false, 32}, {"word", port.writes, dataBits(port)}}};
  if (!port.writes)
    bus.pins.push_back({"write", false});
  return bus;
}

Bus Bus::control() {
  Bus bus{"axi4-lite", "s_axi_control"};
  addChannel(bus, "aw", false, {{"addr", 16}});
  addChannel(bus, "w", false, {{"data", 32}, {"strb", 4}});
  addChannel(bus, "b", true, {{"resp", 2}});
  addChannel(bus, "ar", false, {{"addr", 16}});
  addChannel(bus, "r", true, {{"data", 32}, {"resp", 2}});
  return bus;
}

SmallVector<const Channel *> portsOf(const Design &design) {
  SmallVector<const Channel *> ports;
  for (const auto &[value, channel] : design.channels)
    if (isa<PortType>(value.getType()))
      ports.push_back(&channel);
  return ports;
}

int64_t dataBits(const Channel &port) { return 8 * port.port.tokenBytes / port.port.beats(); }

int64_t tokenCount(const Channel &port) {
  auto op = port.value.getDefiningOp<PortOp>();
  return llvm::divideCeilSigned(op.getMemory().getType().getNumElements(),
                                op.getType().getTokenType().getNumElements());
}

} // namespace lockstep::hardware
