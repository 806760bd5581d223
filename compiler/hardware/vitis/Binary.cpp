#include "compiler/hardware/vitis/Binary.h"

#include "compiler/hardware/Levels.h"
#include "compiler/hardware/verilog/Buses.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware::vitis {

int64_t Argument::bytes() const { return tokenCount(*port) * port->port.tokenBytes; }

/// What the linker calls a port. It knows an RTL kernel's stream by its bus, and the C++ may have
/// had to rename an argument.
static std::string argumentName(const Channel &port, const llvm::json::Object &kernel, bool isRtl) {
  if (isRtl)
    return port.port.kind == PortKind::Stream ? Bus::of(port).prefix : port.name;
  for (const llvm::json::Value &channel : *kernel.getArray("channels"))
    if (channel.getAsObject()->getString("name") == port.name)
      return channel.getAsObject()->getString("argument").value_or(port.name).str();
  return port.name;
}

static int64_t timeoutOf(const Design &design, const Board &board, const Manifest &manifest) {
  // The bench's limit is one that no run of the schedule reaches. A second more is for XRT itself.
  int64_t cycles = manifest.details.getObject("bench")->getInteger("cycle_limit").value_or(0);
  int64_t timeout = 1000 + 2 * llvm::divideCeilSigned(cycles, 1000 * board.clockMhz);
  if (auto given = design.kernel->getAttrOfType<IntegerAttr>(timeoutAttribute))
    timeout = given.getValue().getSExtValue();
  return std::clamp<int64_t>(timeout, 1, INT32_MAX);
}

std::vector<Binary> Binary::plan(const System &system, const Board &board,
                                 const Manifest &manifest) {
  bool isRtl = manifest.target == "rtl";
  std::vector<Binary> binaries;
  int movers = 0;
  for (auto [number, design, listed] :
       llvm::enumerate(system.designs, *manifest.details.getArray("kernels"))) {
    Binary &binary = binaries.emplace_back(
        Binary{.design = design.get(),
               .number = number,
               .kernel = isRtl ? "vitis_" + design->name : design->topModule(),
               .timeoutMs = timeoutOf(*design, board, manifest)});
    // The estimate assumed the masters' channels. Each mover takes one that has the fewest users.
    const llvm::json::Array &ports = *listed.getAsObject()->getArray("ports");
    auto channelOf = [](const llvm::json::Value &port) {
      return port.getAsObject()->getInteger("channel");
    };
    SmallVector<int64_t> users(board.memory.channels, 0);
    for (std::optional<int64_t> channel : llvm::map_range(ports, channelOf))
      if (channel && *channel < board.memory.channels)
        ++users[*channel];
    for (auto [port, fields] : llvm::zip_equal(portsOf(*design), ports)) {
      Argument argument{argumentName(*port, *listed.getAsObject(), isRtl), port,
                        channelOf(fields).value_or(0)};
      if (port->port.kind == PortKind::Stream) {
        argument.mover = (port->writes ? "drain_" : "feed_") + std::to_string(movers++);
        argument.memoryChannel = llvm::min_element(users) - users.begin();
        ++users[argument.memoryChannel];
      }
      binary.arguments.push_back(std::move(argument));
    }
  }
  return binaries;
}

} // namespace lockstep::hardware::vitis
