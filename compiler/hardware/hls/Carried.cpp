#include "compiler/hardware/hls/Carried.h"

#include "compiler/cxx/Scalars.h"
#include "compiler/hardware/Operators.h"
#include "semantics/ir/dataflow/Channels.h"
#include "semantics/ir/dataflow/Schedule.h"

using namespace mlir;
using namespace lockstep::cxx;
using namespace lockstep::dataflow;

namespace lockstep::hardware::hls {

Value Carried::expect(Value carried) {
  auto [source, age] = Origin::of(carried, pipeline);
  History &history = histories[source];
  history.uses.emplace_back(carried, age);
  history.rows = std::max(history.rows, age);
  return history.uses.size() == 1 ? source : Value();
}

bool Carried::isCarried(Value value) const {
  return llvm::is_contained(PipelineOp(pipeline).getCarried(), value);
}

bool Carried::movesCarriedLanes() const {
  return llvm::any_of(*PipelineOp(pipeline).getBody(), [&](Operation &op) {
    if (!isWiring(&op))
      return false;
    LaneSource source = LaneSource::of(op.getResult(0));
    return isCarried(source.root) && !source.isWhole();
  });
}

void Carried::declare(Code &code, Statements &statements) {
  for (auto &[source, history] : histories) {
    statements.pin(source);
    int64_t lanes = laneCount(source.getType());
    int64_t rows = history.rows;
    Operation *maker = LaneSource::of(source).root.getDefiningOp();
    std::string name = statements.names.take(maker && resultWord(maker) == "sum" ? "sums" : "kept");
    auto dimension = [](int64_t size) { return size == 1 ? "" : "[" + std::to_string(size) + "]"; };
    code.line(scalarType(source.getType()) + " " + name + dimension(rows) + dimension(lanes) +
              " = {};");
    if (lanes > 1)
      code.line("#pragma HLS array_partition variable=" + name +
                " complete dim=" + (rows == 1 ? "1" : "2"));
    if (rows > 1 && history.uses.size() == 1)
      code.line("#pragma HLS dependence variable=" + name +
                " type=inter direction=RAW dependent=true distance=" + Twine(rows));
    if (rows > 1 && !turns.contains(rows))
      code.line("int " + (turns[rows] = statements.names.take("turn")) + " = 0;");
    auto rowOf = [&](int64_t age) {
      if (rows == 1)
        return name;
      Expression row = plus({turns[rows]}, rows - age);
      return name + "[" + (age == rows ? row : infix(row, "%", Expression::number(rows))).text +
             "]";
    };
    history.oldest = rowOf(rows);
    for (auto [carried, age] : history.uses)
      statements.bind(carried, {rowOf(age)});
  }
}

void Carried::update(Code &code, Statements &statements) const {
  auto assign = [&](Value source, const std::string &variable) {
    int64_t lanes = laneCount(source.getType());
    statements.act(lanes, source, [=, &code](ArrayRef<Expression> in, const Expression &lane) {
      code.line(variable + (lanes == 1 ? "" : "[" + lane.text + "]") + " = " + in[0].text + ";");
    });
  };
  // No variable may change while a statement could still read it. So what is just another carried
  // value's lanes is copied first, and scalars, which all lanes read, come last.
  DenseMap<Value, std::string> copies;
  for (Value source : histories.keys())
    if (isCarried(LaneSource::of(source).root)) {
      int64_t lanes = laneCount(source.getType());
      copies[source] = statements.declareArray(source.getType(), lanes, "moved");
      assign(source, copies[source] + (lanes == 1 ? "[0]" : ""));
    }
  if (!copies.empty() || movesCarriedLanes())
    statements.flush();
  for (bool takesScalars : {false, true}) {
    for (const auto &[source, history] : histories)
      if ((laneCount(source.getType()) == 1) == takesScalars && !copies.contains(source))
        assign(source, history.oldest);
    statements.flush();
  }
  for (const auto &[source, history] : histories)
    if (int64_t lanes = laneCount(source.getType()); copies.contains(source))
      statements.forEachLane(lanes, [&](const Expression &lane) {
        code.line(history.oldest + (lanes == 1 ? "" : "[" + lane.text + "]") + " = " +
                  copies[source] + "[" + lane.text + "];");
      });
  for (const auto &[rows, turn] : turns)
    code.line(Twine(turn) + " = " + turn + " == " + Twine(rows - 1) + " ? 0 : " + turn + " + 1;");
}

int64_t leastInterval(PipelineOp pipeline) {
  int64_t least = 1;
  for (Value carried : pipeline.getCarried())
    for (Operation *user : llvm::make_filter_range(carried.getUsers(), needsCycle)) {
      auto [source, age] = Origin::of(carried, pipeline);
      least = std::max(least, llvm::divideCeilSigned(readyCycle(source) - cycleOf(user), age));
    }
  return least;
}

Value keeperOf(Operation *read) {
  if (read->getNumResults() != 1 || !read->hasOneUse())
    return {};
  auto select = dyn_cast<arith::SelectOp>(*read->user_begin());
  if (!select || select.getCondition() != ChannelAccess::of(read)->guard ||
      select.getTrueValue() != read->getResult(0) || !select.getFalseValue().hasOneUse())
    return {};
  Origin other = Origin::of(select.getFalseValue(), cast<PipelineOp>(read->getParentOp()));
  return other.value == select.getResult() && other.iterations == 1 ? select.getResult() : Value();
}

} // namespace lockstep::hardware::hls
