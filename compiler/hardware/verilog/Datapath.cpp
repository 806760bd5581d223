#include "compiler/hardware/verilog/Datapath.h"

#include "compiler/hardware/PassSupport.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

std::string logicType(int64_t bits) { return text("logic [{0}:0]", bits - 1); }

std::string packedList(ArrayRef<int64_t> numbers) {
  return "{" +
         llvm::join(llvm::map_range(numbers, [](int64_t n) { return text("32'd{0}", n); }), ", ") +
         "}";
}

std::string shiftsAndAdds(const std::string &factor, const APInt &constant) {
  SmallVector<std::string> terms;
  for (unsigned bit = 0; bit < constant.getActiveBits(); ++bit)
    if (constant[bit])
      terms.push_back(bit == 0 ? factor : text("({0} <<< {1})", factor, bit));
  return "(" + llvm::join(terms, " + ") + ")";
}

std::string hexOf(ArrayRef<APInt> lanes, unsigned bits) {
  APInt all(lanes.size() * bits, 0);
  for (auto [lane, value] : llvm::enumerate(lanes))
    all.insertBits(value.sextOrTrunc(bits), lane * bits);
  return llvm::toString(all, 16, /*Signed=*/false, /*formatAsCLiteral=*/false, /*UpperCase=*/false);
}

DenseElementsAttr bitPatterns(DenseElementsAttr elements) {
  auto real = dyn_cast<FloatType>(elements.getElementType());
  return real ? elements.bitcast(IntegerType::get(real.getContext(), real.getWidth())) : elements;
}

/// `count` bits of a lane, from `first` up.
static std::string slice(const Signal &signal, StringRef index, unsigned first, unsigned count) {
  if (signal.lanes == 1)
    return count == signal.bits ? signal.name
                                : text("{0}[{1}:{2}]", signal.name, first + count - 1, first);
  return text("{0}[{1}*{2}{3}+:{4}]", signal.name,
              index.contains(' ') ? text("({0})", index) : index.str(), signal.bits,
              first == 0 ? "" : text("+{0}", first), count);
}

std::string Signal::field(StringRef index, unsigned first, unsigned count, bool isSigned,
                          unsigned width) const {
  if (constant) {
    APInt part = constant->sextOrTrunc(first + count).extractBits(count, first);
    return text("{0}'h{1}", width, hexOf(isSigned ? part : part.zext(count + 1), width));
  }
  if (width <= count)
    return slice(*this, index, first, width);
  return "{{" + std::to_string(width - count) + "{" +
         (isSigned ? slice(*this, index, first + count - 1, 1) : "1'b0") + "}}, " +
         slice(*this, index, first, count) + "}";
}

std::string Signal::lane(StringRef index, unsigned width) const {
  if (constant)
    return text("{0}'h{1}", width, hexOf(*constant, width));
  return field(index, 0, bits, /*isSigned=*/true, width);
}

std::string Signal::unsignedLane(StringRef index, unsigned typeBits, unsigned width) const {
  if (width <= typeBits)
    return lane(index, width);
  return "{" + text("{0}'d0, {1}", width - typeBits, lane(index, typeBits)) + "}";
}

Signal Datapath::declare(std::string name, int64_t lanes, unsigned bits) {
  declarations += text("  {0} {1};\n", logicType(lanes * bits), name);
  return {std::move(name), lanes, bits};
}

Signal Datapath::temporary(int64_t lanes, unsigned bits) {
  return declare(text("t{0}", temporaries++), lanes, bits);
}

Datapath::Chain &Datapath::chainOf(Value value) {
  size_t number = chains.size();
  Chain &chain = chains[value];
  if (chain.first.name.empty())
    chain.first = {text("v{0}", number), laneCount(value.getType()), ranges.bits(value)};
  return chain;
}

static Signal inCycle(Signal signal, int64_t cycle) {
  signal.name += text("_c{0}", cycle);
  return signal;
}

Signal Datapath::define(Value value, int64_t cycle) {
  Chain &chain = chainOf(value);
  chain.firstCycle = cycle;
  chain.lastCycle = std::max(chain.lastCycle, cycle);
  return inCycle(chain.first, cycle);
}

Signal Datapath::constantSignal(Value value) {
  Signal &signal = constants[value];
  if (signal.constant || !signal.name.empty())
    return signal;
  signal = {.lanes = laneCount(value.getType()), .bits = ranges.bits(value)};
  DenseElementsAttr elements = denseConstant(value);
  if (elements && !elements.isSplat()) {
    signal = temporary(signal.lanes, signal.bits);
    addLine(text("assign {0} = {1}'h{2};", signal.name, signal.lanes * signal.bits,
                 hexOf(llvm::to_vector(bitPatterns(elements).getValues<APInt>()), signal.bits)));
    return signal;
  }
  // What is no constant is undefined, and zero will do for that.
  APInt splat(1, 0);
  if (APFloat real(0.0); matchPattern(value, m_ConstantFloat(&real)))
    splat = real.bitcastToAPInt();
  else
    matchPattern(value, m_ConstantInt(&splat));
  signal.constant = splat;
  return signal;
}

Signal Datapath::at(Value value, int64_t cycle) {
  // The pipeline has no gaps, so the previous iteration is always one interval further down.
  auto carried = pipeline.getCarried();
  if (const auto *slot = llvm::find(carried, value); slot != carried.end())
    return at(pipeline.getBody()->getTerminator()->getOperand(slot - carried.begin()),
              cycle + static_cast<int64_t>(pipeline.getInterval().value_or(1)));
  if (Operation *source = value.getDefiningOp(); source && !needsCycle(source))
    return constantSignal(value);
  Chain &chain = chainOf(value);
  chain.lastCycle = std::max(chain.lastCycle, cycle);
  return inCycle(chain.first, cycle);
}

Signal Datapath::delayed(Signal signal, int64_t cycles) {
  for (; cycles > 0; --cycles) {
    Signal later = temporary(signal.lanes, signal.bits);
    registers += text("      {0} <= {1};\n", later.name, signal.name);
    signal = later;
  }
  return signal;
}

void Datapath::addLaneCell(StringRef cell, StringRef parameters,
                           ArrayRef<std::pair<std::string, Signal>> ports) {
  const Signal &result = ports.back().second;
  bool isGrouped = result.lanes > 1;
  hasGroups = hasGroups || isGrouped;
  StringRef indent = isGrouped ? "  " : "";
  if (isGrouped) {
    addLine(text("for (genvar n = 0; n < {0}; n = n + Group) begin : g_{1}", result.lanes,
                 result.name));
    addLine(text("  localparam int Lanes = {0} - n < Group ? {0} - n : Group;", result.lanes));
  }
  addLine(text("{0}(* lockstep_lane *) {1} #(.Lanes({2}){3}) u_{4} (", indent, cell,
               isGrouped ? "Lanes" : "1", parameters, result.name));
  std::string pins;
  for (const auto &[port, signal] : ports)
    pins += text(isGrouped ? ", .{0}({1}[n*{2}+:Lanes*{2}])" : ", .{0}({1})", port, signal.name,
                 signal.bits);
  addLine(text("{0}  .clk_i(data_clk), .enable_i(advance_o){1});", indent, pins));
  cellLanes += result.lanes;
  if (isGrouped)
    addLine("end");
}

void Datapath::driveLanes(const Signal &target, const std::string &expression) {
  if (target.lanes == 1) {
    addLine(text("assign {0} = {1};", target.name, expression));
    return;
  }
  addLine(text("always_comb for (int i = 0; i < {0}; i++)", target.lanes));
  addLine(text("  {0} = {1};", target.lane("i", target.bits), expression));
}

void Datapath::driveFrom(const Signal &target, const Signal &source, ArrayRef<int64_t> positions) {
  auto walk = llvm::min_element(positions)[0] < 0 ? std::nullopt : StridedWalk::through(positions);
  if (!walk) {
    for (auto [lane, position] : llvm::enumerate(positions))
      addLine(text("assign {0} = {1};", target.lane(std::to_string(lane), target.bits),
                   position < 0 ? "'0" : source.lane(std::to_string(position), target.bits)));
    return;
  }
  bool isSlice = walk->loops.empty() || (walk->loops.size() == 1 && walk->loops[0].stride == 1);
  if (isSlice && !source.constant && source.bits == target.bits) {
    addLine(text("assign {0} = {1}[{2}+:{3}];", target.name, source.name, walk->start * source.bits,
                 target.lanes * target.bits));
    return;
  }
  std::string loops;
  SmallVector<std::string> to;
  SmallVector<std::string> from{std::to_string(walk->start)};
  int64_t stride = target.lanes;
  for (auto [number, loop] : llvm::enumerate(walk->loops)) {
    stride /= loop.trips;
    loops += text(" for (int i{0} = 0; i{0} < {1}; i{0}++)", number, loop.trips);
    to.push_back(text("i{0}*{1}", number, stride));
    from.push_back(text("i{0}*{1}", number, loop.stride));
  }
  addLine("always_comb" + loops);
  addLine(text("  {0} = {1};", target.lane(llvm::join(to, " + "), target.bits),
               source.lane(llvm::join(from, " + "), target.bits)));
}

std::string Datapath::finish() {
  for (auto &[value, chain] : chains)
    for (int64_t cycle = chain.firstCycle; cycle <= chain.lastCycle; ++cycle) {
      Signal signal = inCycle(chain.first, cycle);
      declare(signal.name, signal.lanes, signal.bits);
      heldLanes += cycle > chain.firstCycle ? signal.lanes : 0;
      if (cycle > chain.firstCycle)
        registers += text("      {0} <= {1};\n", signal.name, inCycle(chain.first, cycle - 1).name);
    }
  if (!registers.empty())
    registers = "\n  always_ff @(posedge data_clk) begin\n    if (advance_o) begin\n" + registers +
                "    end\n  end\n";
  StringRef groups =
      R"(  // Lanes in a cell. Synthesis maps one lane once, and a simulator is quickest with loops.
`ifdef SYNTHESIS
  localparam int Group = 1;
`else
  localparam int Group = 32;
`endif
)";
  StringRef clock = "  wire data_clk = clk_i;\n";
  // Each clock costs a simulator a little in every cycle, so light tasks share the one.
  constexpr int64_t lanesOfCell = 16;
  constexpr int64_t heavy = 48;
  if (cellLanes * lanesOfCell + heldLanes >= heavy)
    clock =
        R"(  // A simulator passes over logic whose clock stands still. The registers hold either way.
`ifdef LOCKSTEP_SKIP_STALLS
  logic advances_q;
  always_ff @(negedge clk_i) advances_q <= advance_o;
  wire data_clk = clk_i && advances_q;
`else
  wire data_clk = clk_i;
`endif
)";
  return (hasGroups ? groups.str() : "") + clock.str() + declarations + "\n" + body + registers;
}

} // namespace lockstep::hardware
