#include "compiler/cxx/Statements.h"

#include "compiler/cxx/Scalars.h"
#include "semantics/ir/dataflow/TileOrder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace lockstep::cxx {

/// A longer expression gets a name.
static constexpr size_t longestInline = 48;

static int64_t lanesOf(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

/// Any lane will do for one that is undefined.
static SmallVector<int64_t> maskOf(vector::ShuffleOp shuffle) {
  int64_t any = std::max<int64_t>(0, *llvm::max_element(shuffle.getMask()));
  return llvm::map_to_vector(shuffle.getMask(),
                             [&](int64_t lane) { return lane < 0 ? any : lane; });
}

/// One step towards the root; empty if the value is one.
static std::optional<LaneSource> movedFrom(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<vector::ShapeCastOp>(op))
    return LaneSource{op->getOperand(0), llvm::to_vector(llvm::seq(lanesOf(value)))};
  if (isa_and_present<vector::BroadcastOp>(op))
    return LaneSource{op->getOperand(0), SmallVector<int64_t>(lanesOf(value), 0)};
  if (auto extract = dyn_cast_if_present<vector::ExtractOp>(op))
    return LaneSource{extract.getSource(),
                      {linearize(extract.getStaticPosition(),
                                 computeStrides(extract.getSourceVectorType().getShape()))}};
  auto shuffle = dyn_cast_if_present<vector::ShuffleOp>(op);
  if (!shuffle)
    return std::nullopt;
  SmallVector<int64_t> mask = maskOf(shuffle);
  int64_t first = lanesOf(shuffle.getV1());
  bool takesSecond = *llvm::max_element(mask) >= first;
  if (takesSecond && *llvm::min_element(mask) < first && shuffle.getV1() != shuffle.getV2())
    return std::nullopt;
  for (int64_t &lane : mask)
    lane -= lane >= first ? first : 0;
  return LaneSource{takesSecond ? shuffle.getV2() : shuffle.getV1(), mask};
}

LaneSource LaneSource::of(Value value) {
  LaneSource source{value, llvm::to_vector(llvm::seq(lanesOf(value)))};
  while (std::optional<LaneSource> step = movedFrom(source.root)) {
    source.root = step->root;
    for (int64_t &position : source.positions)
      position = step->positions[position];
  }
  return source;
}

bool LaneSource::isWhole() const { return llvm::equal(positions, llvm::seq(lanesOf(root))); }

Statements::Statements(Code &code, Names scope, LaneStyle style)
    : names(std::move(scope)), code(&code), style(std::move(style)),
      laneIndex{names.take("l"), Expression::Form::Primary, false} {}

Value Statements::expectUse(Value value) {
  Value root = LaneSource::of(value).root;
  if (lanesOf(root) == 1 && lanesOf(value) > 1)
    spread.insert(root);
  return uses[root]++ == 0 ? root : Value();
}

void Statements::bindSplat(Value value, const Expression &scalar) {
  bind(value, scalar);
  splats.insert(value);
}

std::optional<std::string> Statements::arrayOf(Value value) const {
  LaneSource source = LaneSource::of(value);
  if (!source.isWhole() || isPending(source.root) || splats.contains(source.root))
    return std::nullopt;
  return places.lookup(source.root).text;
}

Expression Statements::laneOf(const LaneSource &source, const Expression &lane) {
  Expression place = places.lookup(source.root);
  if (lanesOf(source.root) == 1 || splats.contains(source.root))
    return place;
  Expression index = Expression::number(0);
  int64_t count = std::ssize(source.positions);
  if (auto walk = dataflow::StridedWalk::through(source.positions)) {
    index = Expression::number(walk->start);
    int64_t weight = count;
    for (const auto &loop : walk->loops)
      index =
          plusMultiple(index, digitOf(lane, count, weight /= loop.trips, loop.trips), loop.stride);
  } else {
    std::string table = names.take("order");
    code->list("static const int " + table + "[" + Twine(count) + "] = {",
               llvm::map_to_vector(source.positions, [](int64_t at) { return std::to_string(at); }),
               "};");
    index = {table + "[" + lane.text + "]"};
  }
  return {place.text + "[" + index.text + "]"};
}

Expression Statements::scalar(Value value) {
  LaneSource source = LaneSource::of(value);
  if (isPending(source.root))
    flush();
  return laneOf(source, Expression::number(0));
}

std::string Statements::declareArray(Type type, int64_t lanes, const Twine &word) {
  std::string name = names.take(word);
  code->line(scalarType(type) + " " + name + "[" + Twine(lanes) + "];");
  if (style.scatter)
    code->line(style.scatter(name));
  return name;
}

void Statements::forEachLane(int64_t lanes, function_ref<void(const Expression &)> write) {
  if (lanes == 1)
    return write(Expression::number(0));
  const std::string &index = laneIndex.text;
  if (!style.before.empty())
    code->line(style.before);
  code->open("for (int " + index + " = 0; " + index + " < " + Twine(lanes) + "; ++" + index + ")");
  if (!style.unroll.empty())
    code->line(style.unroll);
  write(laneIndex);
  code->close();
}

Expression Statements::named(const Step &step, const Expression &value) {
  if (uses.lookup(step.result) == 1 && value.text.size() <= longestInline &&
      !pinned.contains(step.result) && !spread.contains(step.result))
    return value;
  std::string name = names.take(step.word);
  code->line("const " + scalarType(step.result.getType()) + " " + name + " = " + value.text + ";");
  return {name};
}

void Statements::define(Value result, StringRef word, ValueRange operands, Compute compute) {
  add(lanesOf(result), {.result = result, .word = word.str(), .compute = std::move(compute)},
      operands);
}

void Statements::act(int64_t lanes, ValueRange operands, Act act) {
  add(lanes, {.act = std::move(act)}, operands);
}

void Statements::defineShuffle(Operation *op) {
  auto shuffle = cast<vector::ShuffleOp>(op);
  Value result = shuffle.getResult();
  SmallVector<int64_t> mask = maskOf(shuffle);
  int64_t first = lanesOf(shuffle.getV1());
  int64_t total = first + lanesOf(shuffle.getV2());
  std::string joined = declareArray(result.getType(), total, "joined");
  for (auto [part, start] :
       {std::pair<Value, int64_t>(shuffle.getV1(), 0), {shuffle.getV2(), first}})
    act(lanesOf(part), part, [=, code = code](ArrayRef<Expression> in, const Expression &lane) {
      code->line(joined + "[" + plus(lane, start).text + "] = " + in[0].text + ";");
    });
  flush();
  bind(result, {joined});
  if (llvm::equal(mask, llvm::seq(total)))
    return;
  std::string picked = declareArray(result.getType(), std::ssize(mask), "picked");
  Expression lane = laneOf({result, mask}, laneIndex);
  forEachLane(std::ssize(mask), [&](const Expression &index) {
    code->line(picked + "[" + index.text + "] = " + lane.text + ";");
  });
  bind(result, {picked});
}

void Statements::add(int64_t lanes, Step step, ValueRange operands) {
  step.operands = llvm::map_to_vector<3>(operands, LaneSource::of);
  if ((lanes > 1 && lanes != pendingLanes) ||
      llvm::any_of(step.operands, [&](const LaneSource &source) {
        return isPending(source.root) && !source.isWhole();
      }))
    flush();
  if (lanes == 1) {
    // It needs nothing from the present loop, so it goes in front.
    Expression lane = Expression::number(0);
    auto in = llvm::map_to_vector<3>(step.operands,
                                     [&](const LaneSource &each) { return laneOf(each, lane); });
    return step.result ? bind(step.result, named(step, step.compute(in, lane)))
                       : step.act(in, lane);
  }
  for (const LaneSource &source : step.operands)
    if (isPending(source.root))
      ++pendingUses[source.root];
  if (step.result)
    pendingUses[step.result] = 0;
  pendingLanes = lanes;
  pending.push_back(std::move(step));
}

void Statements::afterwards(std::function<void()> write) {
  if (pending.empty())
    return write();
  deferred.push_back(std::move(write));
}

void Statements::flush() {
  if (pending.empty())
    return;
  // Declarations come first: of tables of positions, and of results that outlive the loop.
  std::vector<SmallVector<Expression, 3>> inputs;
  for (const Step &step : pending) {
    inputs.push_back(llvm::map_to_vector<3>(step.operands, [&](const LaneSource &source) {
      return isPending(source.root) ? Expression() : laneOf(source, laneIndex);
    }));
    if (step.result && pendingUses.lookup(step.result) < uses.lookup(step.result))
      bind(step.result, {declareArray(step.result.getType(), pendingLanes, step.word)});
  }
  DenseMap<Value, Expression> inLoop;
  forEachLane(pendingLanes, [&](const Expression &lane) {
    for (auto [step, in] : llvm::zip(pending, inputs)) {
      for (auto [source, expression] : llvm::zip(step.operands, in))
        if (isPending(source.root))
          expression = inLoop.lookup(source.root);
      if (!step.result) {
        step.act(in, lane);
      } else if (pendingUses.lookup(step.result) < uses.lookup(step.result)) {
        inLoop[step.result] = {places.lookup(step.result).text + "[" + lane.text + "]"};
        code->line(inLoop[step.result].text + " = " + step.compute(in, lane).text + ";");
      } else {
        inLoop[step.result] = named(step, step.compute(in, lane));
      }
    }
  });
  pending.clear();
  pendingUses.clear();
  for (const std::function<void()> &write : std::exchange(deferred, {}))
    write();
}

} // namespace lockstep::cxx
