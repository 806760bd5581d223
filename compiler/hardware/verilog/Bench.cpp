#include "compiler/hardware/verilog/Buses.h"
#include "compiler/hardware/verilog/Datapath.h"
#include "compiler/hardware/verilog/Modules.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

/// Above 4 GiB and with bits in both halves, so that a lost part of an address shows.
static uint64_t baseAddress(size_t number) { return ((number + 1) << 32) + 0x80003000; }

static std::string modelOf(const Channel &channel, size_t number, uint64_t base) {
  auto port = channel.value.getDefiningOp<PortOp>();
  const PortTraits &traits = channel.port;
  const char *role = channel.writes ? "sink" : "source";
  std::string file = hexFileOf(channel.tensor);
  int64_t tokens = tokenCount(channel);
  if (traits.kind == PortKind::Stream)
    return text(R"(lockstep_stream_{0} #(.File("{1}"), .Width({2}), .Words({3}), .Salt({4})))",
                role, file, dataBits(channel), tokens, number);
  if (traits.kind == PortKind::External)
    return text("lockstep_axi_{0} #(\n    .File(\"{1}\"), .Width({2}), .Words({3}), .Salt({4}), "
                ".Base(64'h{5:x-}),\n    .Beats({6}), .Latency({7}), .Interval({8}), .Bursts({9})"
                "\n  )",
                role, file, dataBits(channel), tokens * traits.beats(), number, base,
                traits.beats(), port.getLatency() - traits.cellLatency(), port.getInterval(),
                port.getOutstanding() + 1);
  // A tensor of rank 0 is one of a single element.
  SmallVector<int64_t> shape{1};
  SmallVector<int64_t> tile{1};
  llvm::append_range(shape, port.getMemory().getType().getShape());
  llvm::append_range(tile, traits.tile);
  return text("lockstep_bank_{0} #(\n    .File(\"{1}\"), .Width({2}), .Words({3}),\n    "
              ".Rank({4}), .Shape({5}), .Tile({6})\n  )",
              role, file, dataBits(channel), tokens, shape.size(), packedList(shape),
              packedList(tile));
}

/// What the bench prints in a deadlock. Full FIFOs come first, since a deeper one is the usual
/// cure.
static std::string waitReports(const Design &design, StringRef instance) {
  std::string reports;
  for (int wanted : {1, 0})
    for (const Task &task : design.tasks)
      for (auto [channel, producer] : task.ends) {
        if (producer != wanted)
          continue;
        std::string wait = text("'{0}' waits to {1} '{2}'", task.name,
                                producer != 0 ? "write" : "read", channel->name);
        if (auto stream = dyn_cast<StreamType>(channel->value.getType()); stream && producer != 0)
          wait += text(", which is full at depth {0},", stream.getDepth());
        for (const Task &other : design.tasks)
          if (other.ends.contains({channel, 1 - producer}))
            wait += text(" {0} '{1}'", producer != 0 ? "for" : "from", other.name);
        reports +=
            text("      if ({0}.{1}.{2}_is_{3})\n        $display(\"wait: {4}\");\n", instance,
                 taskInstance(task), channel->name, producer != 0 ? "full" : "empty", wait);
      }
  return reports;
}

namespace {

/// One kernel, with its host and the models at the other ends of its buses.
class Rig {
public:
  Rig(const Design &design, size_t number)
      : instance(number == 0 ? "dut" : text("dut_{0}", number)), number(number) {
    for (const Channel *channel : portsOf(design))
      addModel(*channel);
    addHost();
    body += instantiate(design.axiModule(), instance, pins);
    body += text("  assign start[{0}] = {1}.start;\n  assign done[{0}] = {1}.done;\n"
                 "  assign advance[{0}] = {1}.advance;\n  assign copying[{0}] = {2};\n\n",
                 number, instance, llvm::join(copying, " || "));
  }

  std::string instance;
  std::string body;
  /// The most cycles for which the host or a memory can keep every task waiting.
  int64_t patience = 32;

private:
  /// Wires a bus from the kernel to `cell`.
  void attach(const Bus &bus, const std::string &name, const std::string &cell,
              SmallVector<std::string> own) {
    own.insert(own.begin(), ".clk_i, .rst_ni");
    for (const Pin &pin : bus.pins) {
      body += text("  {0} {1}_{2};\n", logicType(pin.bits), name, pin.role);
      own.push_back(text(".{0}_{1}({2}_{0})", pin.role, pin.fromTask ? "i" : "o", name));
      pins.push_back(text(".{0}({1}_{2})", bus.nameOf(pin), name, pin.role));
    }
    body += instantiate(cell, name + "_model", own);
  }

  void addModel(const Channel &channel) {
    auto port = channel.value.getDefiningOp<PortOp>();
    Bus bus = Bus::of(channel);
    SmallVector<std::string> own{
        text(".{0}_i({0}[{1}])", channel.writes ? "save" : "load", number)};
    if (channel.port.kind == PortKind::OnChip) {
      copying.push_back(bus.prefix + "_busy");
      body += text("  logic {0};\n", copying.back());
      own.push_back(text(".busy_o({0})", copying.back()));
    }
    uint64_t base = baseAddress(bases.size());
    if (channel.port.kind == PortKind::External)
      bases.insert(bases.begin(), text("64'h{0:x-}", base));
    attach(bus, bus.prefix, modelOf(channel, pins.size(), base), own);
    patience += 8;
    longestWait = std::max<int64_t>(longestWait, port.getLatency() +
                                                     2 * channel.port.burst * port.getInterval());
  }

  void addHost() {
    patience += longestWait;
    std::string addresses =
        bases.empty() ? "" : text(", .Addresses({{{0}})", llvm::join(bases, ", "));
    attach(Bus::control(), text("host_{0}", number),
           text("lockstep_host #(.Bases({0}){1})", bases.size(), addresses),
           {text(".go_i(go[{0}]), .load_o(load[{0}]), .save_o(save[{0}])", number),
            text(".copying_i(copying[{0}]), .finished_o(finished[{0}])", number)});
    pins.push_back(text(".interrupt(unused_interrupt[{0}])", number));
  }

  size_t number;
  SmallVector<std::string> pins{".ap_clk(clk_i), .ap_rst_n(rst_ni)"};
  SmallVector<std::string> copying{"1'b0"};
  SmallVector<std::string> bases; ///< The last first.
  int64_t longestWait = 0;
};

} // namespace

std::string testBench(const System &system) {
  std::string kernels;
  std::string reports;
  int64_t patience = 0;
  for (auto [number, design] : llvm::enumerate(system.designs)) {
    Rig rig(*design, number);
    patience = std::max(patience, rig.patience);
    kernels += rig.body;
    reports += waitReports(*design, rig.instance + ".u_kernel");
  }
  return text(R"(// Generated by Lockstep: the kernels between models of their host and memories.
module {0} (
  input logic clk_i
);
  logic rst_ni, stuck;
  {1} go, start, advance, done, copying, finished, unused_interrupt;
  /* verilator lint_off UNUSED */ // A kernel may have no input.
  {1} load, save;
  /* verilator lint_on UNUSED */

  lockstep_stopwatch #(.Kernels({2}), .Patience({3})) stopwatch (
    .clk_i, .rst_no(rst_ni), .go_o(go), .start_i(start), .advance_i(advance), .done_i(done),
    .copying_i(copying), .finished_i(finished), .stuck_o(stuck)
  );

{4}  always_ff @(posedge clk_i) begin
    if (stuck) begin
{5}    end
  end
endmodule
)",
              benchModule, logicType(std::ssize(system.designs)), system.designs.size(), patience,
              kernels, reports);
}

} // namespace lockstep::hardware
