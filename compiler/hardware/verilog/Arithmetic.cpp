#include "compiler/hardware/verilog/Arithmetic.h"

#include "compiler/hardware/BoardRecord.h"
#include "compiler/hardware/FloatOperators.h"
#include "compiler/hardware/PassSupport.h"
#include "compiler/hardware/Pipelining.h"
#include "compiler/hardware/verilog/CounterLogic.h"
#include "compiler/hardware/verilog/FloatCells.h"
#include "semantics/ir/Tensor.h"
#include "semantics/ir/dataflow/Schedule.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace lockstep::dataflow;

namespace lockstep::hardware {

using Predicate = arith::CmpIPredicate;

static unsigned typeBits(Value value) { return elementBits(getElementTypeOrSelf(value)); }

/// Sign extension keeps the unsigned order too, so the wider operand's width is enough.
static std::string compare(Predicate predicate, const Signal &left, const Signal &right) {
  static constexpr std::array symbols{"==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
  unsigned width = std::max(left.bits, right.bits);
  bool isSigned = predicate >= Predicate::slt && predicate <= Predicate::sge;
  return text(isSigned ? "$signed({0}) {1} $signed({2})" : "{0} {1} {2}", left.lane("i", width),
              symbols.at(static_cast<size_t>(predicate)), right.lane("i", width));
}

/// One lane of the result, `width` bits wide.
static std::string laneExpression(Operation *op, ArrayRef<Signal> in, unsigned width) {
  auto binary = [&](const char *symbol) {
    return text("{0} {1} {2}", in[0].lane("i", width), symbol, in[1].lane("i", width));
  };
  auto choose = [&](const std::string &condition, const Signal &then, const Signal &otherwise) {
    return text("{0} ? {1} : {2}", condition, then.lane("i", width), otherwise.lane("i", width));
  };
  auto pickBy = [&](Predicate predicate) {
    return choose(compare(predicate, in[0], in[1]), in[0], in[1]);
  };
  // A shift by the type's width or more is undefined, so higher bits of the amount do not matter.
  auto amount = [&] {
    return in[1].lane("i", std::max(1U, llvm::Log2_32_Ceil(typeBits(op->getOperand(0)))));
  };
  return TypeSwitch<Operation *, std::string>(op)
      .Case([&](arith::AddIOp) { return binary("+"); })
      .Case([&](arith::SubIOp) { return binary("-"); })
      .Case([&](arith::AndIOp) { return binary("&"); })
      .Case([&](arith::OrIOp) { return binary("|"); })
      .Case([&](arith::XOrIOp) { return binary("^"); })
      .Case([&](arith::ShLIOp) { return text("{0} << {1}", in[0].lane("i", width), amount()); })
      .Case([&](arith::ShRSIOp) {
        return text("{0}'($signed({1}) >>> {2})", width,
                    in[0].lane("i", std::max(width, in[0].bits)), amount());
      })
      .Case([&](arith::ShRUIOp shift) {
        return text("{0}'({1} >> {2})", width, in[0].lane("i", typeBits(shift)), amount());
      })
      .Case([&](arith::MaxSIOp) { return pickBy(Predicate::sgt); })
      .Case([&](arith::MinSIOp) { return pickBy(Predicate::slt); })
      .Case([&](arith::MaxUIOp) { return pickBy(Predicate::ugt); })
      .Case([&](arith::MinUIOp) { return pickBy(Predicate::ult); })
      .Case([&](arith::CmpIOp cmp) { return compare(cmp.getPredicate(), in[0], in[1]); })
      .Case([&](arith::SelectOp) { return choose(in[0].lane("i", 1), in[1], in[2]); })
      .Case<arith::ExtUIOp, arith::IndexCastUIOp>(
          [&](auto) { return in[0].unsignedLane("i", typeBits(op->getOperand(0)), width); })
      .Default([&](Operation *) { return in[0].lane("i", width); });
}

static void emitDivision(Operation *op, ArrayRef<Signal> in, Datapath &path) {
  unsigned width = dividerBits(op, path.ranges);
  Signal result = path.define(op->getResult(0), cycleOf(op) + latencyOf(op));
  SmallVector<Signal> operands;
  for (const Signal &operand : in) {
    operands.push_back(path.temporary(result.lanes, width));
    path.driveLanes(operands.back(),
                    isa<arith::DivSIOp, arith::RemSIOp>(op)
                        ? operand.lane("i", width)
                        : operand.unsignedLane("i", typeBits(op->getResult(0)), width));
  }
  Signal answer = path.temporary(result.lanes, width + 1);
  path.addLaneCell("lockstep_divider",
                   text(", .Width({0}), .Latency({1}), .Remainder(1'b{2})", width, latencyOf(op),
                        isa<arith::RemSIOp, arith::RemUIOp>(op) ? 1 : 0),
                   {{"dividend_i", operands[0]}, {"divisor_i", operands[1]}, {"result_o", answer}});
  path.driveLanes(result, answer.lane("i", result.bits));
}

static void emitProduct(Operation *op, MutableArrayRef<Signal> in, Datapath &path) {
  unsigned width = path.ranges.bits(op->getResult(0));
  if (std::optional<unsigned> trivial = trivialFactor(op, path.ranges)) {
    std::string other = in[1 - *trivial].lane("i", width);
    llvm::ConstantRange range = path.ranges.of(op->getOperand(*trivial));
    path.driveLanes(path.define(op->getResult(0), cycleOf(op)),
                    range.getActiveBits() <= 1
                        ? text("{0} ? {1} : '0", in[*trivial].lane("i", 1), other)
                        : text("{0} << {1}", other, range.getActiveBits() - 1));
    return;
  }
  // A carried value comes in the width of the op that made it.
  for (auto [factor, value] : llvm::zip(in, op->getOperands()))
    if (!factor.constant && factor.bits < path.ranges.bits(value)) {
      Signal wider = path.temporary(factor.lanes, path.ranges.bits(value));
      path.driveLanes(wider, factor.lane("i", wider.bits));
      factor = wider;
    }
  // Signed operands let synthesis see how narrow the factors are.
  auto multiply = [&](const PartialProduct &parts, unsigned bits) {
    auto [left, right] = parts;
    return text("$signed({0}) * $signed({1})",
                in[0].field("i", left.first, left.count, left.isSigned, bits),
                in[1].field("i", right.first, right.count, right.isSigned, bits));
  };
  SmallVector<PartialProduct> products = partialProducts(op, recordedDspInputBits(op), path.ranges);
  if (products.size() == 1) {
    path.driveLanes(path.define(op->getResult(0), cycleOf(op)), multiply(products.front(), width));
    return;
  }
  int64_t stages = std::min<int64_t>(1, latencyOf(op));
  Signal result = path.define(op->getResult(0), cycleOf(op) + stages);
  SmallVector<std::string> terms;
  for (const PartialProduct &parts : products) {
    unsigned shift = parts[0].first + parts[1].first;
    Signal term =
        path.temporary(result.lanes, std::min(width - shift, parts[0].count + parts[1].count + 1));
    path.driveLanes(term, multiply(parts, term.bits));
    terms.push_back(text("({0} << {1})", path.delayed(term, stages).lane("i", width), shift));
  }
  path.driveLanes(result, llvm::join(terms, " + "));
}

/// The lanes of `low`, then those of `high`.
static Signal join(const Signal &low, const Signal &high, unsigned bits, Datapath &path) {
  Signal lower = path.temporary(low.lanes, bits);
  Signal upper = path.temporary(high.lanes, bits);
  Signal both = path.temporary(low.lanes + high.lanes, bits);
  path.driveFrom(lower, low, llvm::to_vector(llvm::seq(low.lanes)));
  path.driveFrom(upper, high, llvm::to_vector(llvm::seq(high.lanes)));
  path.addLine("assign " + both.name + " = {" + upper.name + ", " + lower.name + "};");
  return both;
}

/// Ports go by position, so that the user may name them.
static void emitInstruction(InstructionOp call, Datapath &path) {
  auto copies = static_cast<int64_t>(call.getCopies());
  SmallVector<Signal> ports;
  for (Value input : call.getInputs()) {
    ports.push_back(path.temporary(laneCount(input.getType()), typeBits(input)));
    path.driveLanes(ports.back(), path.at(input, cycleOf(call)).lane("i", ports.back().bits));
  }
  ports.push_back(path.define(call, cycleOf(call) + static_cast<int64_t>(call.getLatency())));
  std::string pins = "clk_i, advance_o";
  for (const Signal &port : ports)
    pins += text(", {0}[n*{1}+:{1}]", port.name, port.lanes / copies * port.bits);
  path.addLine(text("for (genvar n = 0; n < {0}; n++) begin : g_{1}", copies, ports.back().name));
  path.addLine(text("  (* lockstep_lane *) {0} u_copy ({1});", call.getName(), pins));
  path.addLine("end");
}

LogicalResult emitArithmetic(Operation *op, Datapath &path) {
  if (auto call = dyn_cast<InstructionOp>(op)) {
    emitInstruction(call, path);
    return success(latencyOf(op) >= static_cast<int64_t>(call.getLatency()));
  }
  if (isa<affine::AffineApplyOp, GuardOp>(op))
    return emitCounterLogic(op, path);
  if (!isLaneOperator(op) && !isWiring(op))
    return failure();
  SmallVector<Signal> in = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return path.at(value, cycleOf(op)); });
  if (isFloatOperator(op))
    return emitFloatOperator(op, in, path);
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op)) {
    if (latencyOf(op) < 1)
      return failure();
    emitDivision(op, in, path);
    return success();
  }
  if (isa<arith::MulIOp>(op)) {
    emitProduct(op, in, path);
    return success();
  }
  Signal result = path.define(op->getResult(0), cycleOf(op));
  if (isa<vector::ShuffleOp>(op) && op->getOperand(0) != op->getOperand(1))
    in[0] = join(in[0], in[1], result.bits, path);
  if (SmallVector<int64_t> lanes = movedLanes(op); !lanes.empty())
    path.driveFrom(result, in[0], lanes);
  else
    path.driveLanes(result, laneExpression(op, in, result.bits));
  return success();
}

} // namespace lockstep::hardware
