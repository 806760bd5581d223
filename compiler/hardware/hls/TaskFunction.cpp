#include "compiler/hardware/hls/TaskFunction.h"

#include "compiler/cxx/Scalars.h"
#include "compiler/hardware/FloatOperators.h"
#include "compiler/hardware/hls/Carried.h"
#include "compiler/hardware/hls/Holds.h"
#include "compiler/hardware/hls/Transfers.h"
#include "compiler/hardware/verilog/Datapath.h"
#include "semantics/ir/dataflow/Schedule.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace lockstep::cxx;
using namespace lockstep::dataflow;

namespace lockstep::hardware::hls {
namespace {

using Kind = ChannelAccess::Kind;

/// How the body reaches a ROM or a buffer.
struct Reach {
  std::string array; ///< The ROM, or the lock; empty while a line buffer has no block yet.
  std::optional<Window> window;
  std::string lines, newest; ///< A window's slabs, and the number of the one being written.
};

LaneStyle vitisStyle() {
  return {"#pragma HLS unroll", [](StringRef array) {
            return text("#pragma HLS array_partition variable={0} complete dim=1", array);
          }};
}

bool takesArgument(const Task &task, const Link &link) {
  return link.isPort() && task.ends.contains({link.channel, 1});
}

ArrayShape shapeOf(Value memory) {
  return {llvm::to_vector(cast<MemRefType>(memory.getType()).getShape())};
}

ArrayShape linesOf(Value buffer, const Window &window) {
  ArrayShape lines = shapeOf(buffer);
  lines.extents[window.dimension] = window.slab;
  lines.extents.insert(lines.extents.begin(), window.slabs);
  return lines;
}

/// An index into a dimension of one element is never written.
SmallVector<Value> usedOffsets(const MemoryAccess &access) {
  SmallVector<Value> used;
  for (auto [offset, extent] : llvm::zip(access.offsets, shapeOf(access.memory).extents))
    if (extent != 1)
      used.push_back(offset);
  return used;
}

SmallVector<Expression> indicesOf(ArrayRef<Expression> corner, ArrayRef<int64_t> tile,
                                  const Expression &lane) {
  SmallVector<Expression> indices;
  for (auto [first, size, weight] : llvm::zip(corner, tile, computeStrides(tile)))
    indices.push_back(plus(first, digitOf(lane, computeProduct(tile), weight, size)));
  return indices;
}

class TaskWriter {
public:
  TaskWriter(const Wiring &wiring, const Task &task, std::vector<Hold> holds, Code &code)
      : wiring(wiring), task(task), pipeline(task.pipeline), holds(std::move(holds)), code(code),
        statements(code, wiring.names, vitisStyle()), links(wiring.linksOf(task, statements.names)),
        carried(pipeline) {}

  llvm::Error write(FileTexts &files) {
    findUses();
    code.line(text("// Iterations: {0}. Interval: {1}. Stages: {2}.", pipeline.getIterationCount(),
                   interval(), lastCycle(pipeline) + 1));
    code.openList("static void " + wiring.functionOf(task), parameters());
    code.line("LOCKSTEP_TASK;");
    for (Value table : tables) {
      reaches[table].array = statements.names.take("table");
      if (llvm::Error error =
              declareRom(code, reaches[table].array, table.getDefiningOp<memref::GetGlobalOp>(),
                         wiring.design.name + "-" + task.name, files))
        return error;
    }
    declareVariables();
    writeLevel(0, holds);
    code.close();
    return llvm::Error::success();
  }

private:
  const Link &linkOf(Value channel) const { return links.find(channel)->second; }
  int64_t interval() { return static_cast<int64_t>(pipeline.getInterval().value_or(1)); }

  std::vector<std::string> parameters() const {
    std::vector<std::string> all;
    for (const auto &[channel, link] : links) {
      if (takesArgument(task, link))
        all.push_back(link.declareArgument());
      all.push_back(link.declareParameter());
    }
    return all;
  }

  /// Walks back from the ops with an effect, so that nothing is written that nothing uses.
  void findUses() {
    SmallVector<Value> wanted;
    for (Operation &op : *pipeline.getBody()) {
      std::optional<ChannelAccess> access = ChannelAccess::of(&op);
      if (access && (access->kind == Kind::Push || access->kind == Kind::Pop)) {
        llvm::append_range(wanted, Transfers::neededBy(&op, linkOf(access->channel)));
        if (Value keeper = keeperOf(&op))
          keepers[keeper] = access->channel;
      } else if (access && access->kind == Kind::Touch && access->producer) {
        llvm::append_range(wanted, usedOffsets(*MemoryAccess::of(&op)));
        wanted.push_back(op.getOperand(0));
        if (access->channel.getDefiningOp<BufferOp>().getSlide())
          statements.pin(op.getOperand(0));
      }
    }
    while (!wanted.empty())
      if (Value root = statements.expectUse(wanted.pop_back_val()))
        llvm::append_range(wanted, sourcesOf(root));
  }

  SmallVector<Value> sourcesOf(Value root) {
    Operation *op = root.getDefiningOp();
    if (llvm::is_contained(pipeline.getCarried(), root)) {
      Value source = carried.expect(root);
      return source ? SmallVector<Value>{source} : SmallVector<Value>();
    }
    if (op && !needsCycle(op))
      constants.push_back(root);
    if (!op || !needsCycle(op) || keepers.contains(root) || isa<affine::AffineApplyOp, GuardOp>(op))
      return {};
    if (std::optional<MemoryAccess> access = MemoryAccess::of(op)) {
      if (!ChannelAccess::of(op))
        tables.insert(access->memory);
      return usedOffsets(*access);
    }
    return ChannelAccess::of(op) ? SmallVector<Value>() : SmallVector<Value>(op->getOperands());
  }

  void declareConstant(Value value) {
    Type type = value.getType();
    DenseElementsAttr elements = denseConstant(value);
    if (elements && !elements.isSplat()) {
      std::string name = statements.names.take("constants");
      std::vector<std::string> lanes;
      for (const APInt &bits : bitPatterns(elements).getValues<APInt>())
        lanes.push_back(literal(type, bits).text);
      code.list(text("const {0} {1}[{2}] = {{", scalarType(type), name, lanes.size()), lanes, "};");
      code.line(vitisStyle().scatter(name));
      return statements.bind(value, {name});
    }
    // What is no constant is undefined, and zero will do for that.
    APInt bits = APInt::getZero(elementBits(getElementTypeOrSelf(type)));
    if (APFloat real(0.0); matchPattern(value, m_ConstantFloat(&real)))
      bits = real.bitcastToAPInt();
    else
      matchPattern(value, m_ConstantInt(&bits));
    statements.bindSplat(value, literal(type, bits));
  }

  void declareLines(const Hold &hold) {
    Reach &reach = reaches[hold.buffer];
    reach.window = hold.window;
    reach.lines = statements.names.take("lines");
    reach.newest = statements.names.take("newest");
    ArrayShape shape = linesOf(hold.buffer, *hold.window);
    code.line(scalarType(hold.buffer.getType()) + " " + reach.lines + shape.declarator() +
              " = {};");
    SmallVector<int64_t> factors = partitionFactors(hold.buffer.getDefiningOp());
    factors.insert(factors.begin(), hold.window->slabs);
    shape.partition(code, reach.lines, factors);
    code.line("int " + reach.newest + " = 0;");
  }

  void declareVariables() {
    counters.trips = llvm::to_vector(pipeline.getTrips());
    int loops = 0;
    for (int64_t trips : counters.trips)
      counters.names.push_back(trips == 1 ? "" : statements.names.take("i" + Twine(loops++)));
    for (Value index : pipeline.getIndices())
      statements.bind(index, counters.valueOf(onCounters(index, pipeline)));
    for (Value constant : constants)
      declareConstant(constant);
    for (const Hold &hold : holds)
      if (hold.window && hold.window->slabs > 1)
        declareLines(hold);
    for (auto [keeper, channel] : keepers)
      if (statements.isUsed(keeper))
        Transfers::declareKeeper(keeper, linkOf(channel), code, statements);
    carried.declare(code, statements);
  }

  /// Writes what stands inside `level` loops, of which `rest` are the locks still to be taken.
  void writeLevel(size_t level, ArrayRef<Hold> rest) {
    ArrayRef<int64_t> trips = counters.trips;
    if (!isPipelined &&
        llvm::all_of(trips.drop_front(level), [](int64_t count) { return count == 1; })) {
      code.line("#pragma HLS pipeline II=" + Twine(interval()));
      llvm::SaveAndRestore inside(isPipelined, true);
      return writeLevel(level, rest);
    }
    if (!rest.empty() && rest.front().level == level)
      return writeHold(rest.front(), [&] { writeLevel(level, rest.drop_front()); });
    if (level == trips.size())
      return writeBody();
    if (trips[level] > 1)
      code.open(text("for (int {0} = 0; {0} < {1}; ++{0})", counters.names[level], trips[level]));
    writeLevel(level + 1, rest);
    if (trips[level] > 1)
      code.close();
  }

  void writeHold(const Hold &hold, function_ref<void()> writeInside) {
    const Link &link = linkOf(hold.buffer);
    Reach reach = reaches.lookup(hold.buffer);
    auto writeLocked = [&] {
      llvm::SaveAndRestore scope(statements);
      reaches[hold.buffer].array = statements.names.take("block");
      code.line(text("hls::{0}_lock<{1}> {2}({3});", hold.writes ? "write" : "read", link.carried,
                     reaches[hold.buffer].array, link.variable));
      writeInside();
    };
    if (reach.window)
      code.line(text("{0} = {0} == {1} ? 0 : {0} + 1;", reach.newest, reach.window->slabs - 1));
    std::string isFull = hold.window ? counters.holds(hold.window->isFull).text : "true";
    if (isFull == "true")
      return writeLocked();
    code.open("if (" + isFull + ")");
    writeLocked();
    code.otherwise();
    code.line(
        "// The window is not full yet. This waits as the schedule does, and takes no block.");
    code.line("while (" + link.variable + ".full()) {}");
    reaches[hold.buffer].array.clear();
    writeInside();
    code.close();
  }

  void writeBody() {
    code.line("LOCKSTEP_ITERATION;");
    Transfers transfers{code, statements, counters};
    for (Operation &op : *pipeline.getBody()) {
      std::optional<ChannelAccess> access = ChannelAccess::of(&op);
      if (access && (access->kind == Kind::Push || access->kind == Kind::Pop))
        transfers.write(&op, linkOf(access->channel));
      else if (access && access->kind == Kind::Touch && access->producer)
        writeStore(op.getOperand(0), *MemoryAccess::of(&op));
      else if (needsCycle(&op) && op.getNumResults() == 1 && statements.isUsed(op.getResult(0)) &&
               !keepers.contains(op.getResult(0)))
        writeValue(&op);
    }
    carried.update(code, statements);
  }

  void writeValue(Operation *op) {
    Value result = op->getResult(0);
    if (isa<affine::AffineApplyOp>(op))
      return statements.bind(result, counters.valueOf(onCounters(result, pipeline)));
    if (auto guard = dyn_cast<GuardOp>(op))
      return writeGuard(guard);
    if (std::optional<MemoryAccess> access = MemoryAccess::of(op))
      return writeLoad(result, *access);
    if (isa<vector::ShuffleOp>(op))
      return statements.defineShuffle(op);
    statements.define(result, resultWord(op), op->getOperands(),
                      [this, op](ArrayRef<Expression> in, const Expression &) {
                        auto rangeOf = [&](Value value) { return ranges.of(value); };
                        return isFloatOperator(op) ? floatOp(op, in) : integerOp(op, in, rangeOf);
                      });
  }

  void writeGuard(GuardOp guard) {
    Expression test = counters.holds(guard.getSet().getValue());
    if (test.form < Expression::Form::Logic)
      return statements.bind(guard, test);
    StringRef word = !StringRef(test.text).contains("==") ? "is_inside"
                     : test.text.ends_with("== 0")        ? "is_first"
                                                          : "is_last";
    statements.define(guard, word, {}, [=](const auto &, const auto &) { return test; });
  }

  SmallVector<Expression> cornerOf(const MemoryAccess &access) {
    SmallVector<Expression> corner;
    for (auto [offset, extent] : llvm::zip(access.offsets, shapeOf(access.memory).extents))
      corner.push_back(extent == 1 ? Expression::number(0) : statements.scalar(offset));
    return corner;
  }

  void writeLoad(Value result, const MemoryAccess &access) {
    bool isRom = tables.contains(access.memory);
    statements.define(result, isRom ? "entry" : "element", {},
                      [=, array = reaches[access.memory].array,
                       corner = cornerOf(access)](auto, const Expression &lane) {
                        Expression element{
                            array +
                            shapeOf(access.memory).subscript(indicesOf(corner, access.tile, lane))};
                        return isRom ? fromRom(getElementTypeOrSelf(result), element) : element;
                      });
  }

  void writeStore(Value tile, const MemoryAccess &access) {
    Reach reach = reaches.lookup(access.memory);
    SmallVector<Expression> corner = cornerOf(access);
    statements.act(laneCount(tile.getType()), tile,
                   [=, this](ArrayRef<Expression> in, const Expression &lane) {
                     if (!reach.array.empty())
                       code.line(
                           reach.array +
                           shapeOf(access.memory).subscript(indicesOf(corner, access.tile, lane)) +
                           " = " + in[0].text + ";");
                     if (reach.window)
                       writeOlderRows(access, reach, corner, in[0], lane);
                   });
  }

  /// Keeps the element, and gives the block those that earlier steps had at its place.
  void writeOlderRows(const MemoryAccess &access, const Reach &reach,
                      SmallVector<Expression> corner, const Expression &element,
                      const Expression &lane) {
    const Window &window = *reach.window;
    corner[window.dimension] = counters.valueOf(
        onCounters(access.offsets[window.dimension], pipeline) - (window.slabs - 1) * window.slab);
    SmallVector<Expression> inSlab = indicesOf(corner, access.tile, lane);
    auto inLines = [&](const Expression &slab) {
      SmallVector<Expression> indices{slab};
      llvm::append_range(indices, inSlab);
      return reach.lines + linesOf(access.memory, window).subscript(indices);
    };
    code.line(inLines({reach.newest}) + " = " + element.text + ";");
    if (reach.array.empty())
      return;
    Expression older{statements.names.take("older")};
    SmallVector<Expression> inBlock = inSlab;
    inBlock[window.dimension] = plusMultiple(inSlab[window.dimension], older, window.slab);
    code.open(text("for (int {0} = 0; {0} < {1}; ++{0})", older.text, window.slabs - 1));
    code.line(vitisStyle().unroll);
    code.line(reach.array + shapeOf(access.memory).subscript(inBlock) + " = " +
              inLines(infix(plus(plus({reach.newest}, 1), older), "%",
                            Expression::number(window.slabs))) +
              ";");
    code.close();
  }

  const Wiring &wiring;
  const Task &task;
  PipelineOp pipeline;
  std::vector<Hold> holds;
  Code &code;
  Statements statements;
  llvm::MapVector<Value, Link> links;
  Carried carried;
  Counters counters;
  ValueRanges ranges;
  SmallVector<Value> constants;
  llvm::SetVector<Value> tables;
  llvm::MapVector<Value, Value> keepers; ///< With their channels.
  DenseMap<Value, Reach> reaches;
  bool isPipelined = false;
};

bool canBeWritten(Operation *op, PipelineOp pipeline) {
  auto hasType = [](Value value) {
    return isa<StreamType, PortType>(value.getType()) ||
           (!isa<TensorType>(value.getType()) && hasScalarType(value.getType()));
  };
  if (!llvm::all_of(op->getOperands(), hasType) || !llvm::all_of(op->getResults(), hasType))
    return false;
  if (isa<affine::AffineApplyOp>(op))
    return onCounters(op->getResult(0), pipeline) != nullptr;
  if (ChannelAccess::of(op) || isa<GuardOp>(op) || isLaneOperator(op) || isWiring(op))
    return true;
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  return access && op->getNumResults() == 1 && access->memory.getDefiningOp<memref::GetGlobalOp>();
}

} // namespace

llvm::Error writeTaskFunction(const Wiring &wiring, const Task &task, Code &code,
                              FileTexts &files) {
  PipelineOp pipeline = task.pipeline;
  if (llvm::any_of(pipeline.getTrips(), [](int64_t trips) { return trips > INT32_MAX; }))
    return makeProblem(ProblemKind::Unsupported,
                       "HLS C++ needs loops of fewer than 2^31 iterations each", pipeline);
  if (auto calls = pipeline.getOps<InstructionOp>(); !calls.empty())
    return makeProblem(ProblemKind::Unsupported,
                       text("HLS C++ cannot hold the SystemVerilog module '{0}'; use the path rtl, "
                            "or declare the intrinsic with no implementation",
                            (*calls.begin()).getName()),
                       *calls.begin());
  for (Operation &op : *pipeline.getBody())
    if (needsCycle(&op) && !canBeWritten(&op, pipeline))
      return makeProblem(ProblemKind::Unsupported,
                         text("HLS C++ cannot be written for this '{0}'; it takes the ops that "
                              "hardware has, on floats and on integers of up to {1} bits",
                              op.getName(), widestInteger),
                         &op);
  auto holds = holdsOf(task);
  return holds ? TaskWriter(wiring, task, std::move(*holds), code).write(files) : holds.takeError();
}

std::vector<std::string> argumentsOf(const Wiring &wiring, const Task &task) {
  std::vector<std::string> arguments;
  Names unused;
  for (const auto &[channel, link] : wiring.linksOf(task, unused)) {
    if (takesArgument(task, link))
      arguments.push_back(link.argument);
    arguments.push_back(wiring.linkOf(channel).variable);
  }
  return arguments;
}

} // namespace lockstep::hardware::hls
