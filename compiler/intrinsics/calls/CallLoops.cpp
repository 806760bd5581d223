#include "compiler/intrinsics/calls/CallLoops.h"

#include "compiler/Passes.h"
#include "compiler/intrinsics/calls/CallShapes.h"
#include "compiler/intrinsics/calls/StandIn.h"
#include "compiler/intrinsics/calls/Tiles.h"
#include "compiler/intrinsics/declarations/Meanings.h"
#include "compiler/intrinsics/matching/Pairing.h"
#include "compiler/intrinsics/matching/Reach.h"
#include "compiler/intrinsics/matching/Search.h"
#include "compiler/intrinsics/matching/Splitting.h"
#include "semantics/ir/Sorting.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

#include <set>

using namespace mlir;

namespace lockstep::intrinsics {

static ArrayRef<int64_t> shapeOf(Type type) {
  return isa<ShapedType>(type) ? cast<ShapedType>(type).getShape() : ArrayRef<int64_t>();
}

/// A memref with no layout that holds `source`, which may be a scalar.
static Value bufferOf(ImplicitLocOpBuilder &builder, Value source) {
  auto type = MemRefType::get(shapeOf(source.getType()), getElementTypeOrSelf(source));
  if (source.getType() == type)
    return source;
  if (isa<TensorType>(source.getType()))
    return bufferization::ToBufferOp::create(builder, type, source, /*read_only=*/true);
  Value copy = memref::AllocOp::create(builder, type);
  if (isa<MemRefType>(source.getType()))
    memref::CopyOp::create(builder, source, copy);
  else
    memref::StoreOp::create(builder, source, copy);
  return copy;
}

/// The loops with several tiles, outermost first. The larger a tile is, the longer it stays.
static SmallVector<unsigned> orderedLoops(const Match &match, Variable::Kind kind) {
  auto loops = llvm::filter_to_vector(match.formula.loops(kind),
                                      [&](unsigned loop) { return match.tiles(loop) > 1; });
  auto moved = [&](unsigned loop) {
    int64_t elements = 0;
    for (const Binding &binding : match.inputs)
      if (movesWith(binding, loop) && !binding.parameter)
        elements += llvm::product_of(shapeOf(binding.type));
    return elements;
  };
  if (match.declaration->formula.start && foldedTerm(*match.declaration->formula.step))
    sortStably(loops, [&](unsigned a, unsigned b) { return moved(a) > moved(b); });
  return loops;
}

namespace {

class CallLoops {
public:
  explicit CallLoops(const Match &match)
      : match(match), declaration(*match.declaration), op(match.op), builder(op.getLoc(), op),
        module(op->getParentOfType<ModuleOp>()), operands(declaration.operands.size()),
        values(llvm::map_to_vector(match.formula.variables, std::mem_fn(&Variable::value))),
        loops(orderedLoops(match, Variable::Output)), outputLevels(loops.size()) {
    loops.append(orderedLoops(match, Variable::Reduction));
  }

  std::vector<std::string> emit();

private:
  SmallVector<size_t> inputsOf(unsigned operand) const {
    return llvm::filter_to_vector(llvm::seq(match.inputs.size()), [&](size_t input) {
      return declaration.inputs[input].operand == operand;
    });
  }
  bool isAccumulator(unsigned operand) const {
    return !declaration.operands[operand].load &&
           match.inputs[inputsOf(operand).front()].isAccumulator;
  }
  bool resets() const {
    return declaration.reset && match.result.term && match.result.term->kind == Term::Constant &&
           match.result.term->constant == resetValue(*declaration.reset);
  }

  Tiles tilesOf(const Binding &binding, Type carrier, const std::string &name);
  std::optional<Place> inPlace(const Place &place, Type type, MemRefType carrier,
                               int64_t alignment);
  Value passInput(size_t input);
  Value passOperand(unsigned operand);
  Value call(const Declaration &callee, ValueRange arguments);
  void recordShapes();
  size_t levelOf(unsigned operand) const;
  Value emitLevel(size_t level, Value accumulator);
  Value emitLoop(size_t level, Value accumulator);
  void emitOutputTile();
  Value emitCall(Value accumulator);

  const Match &match;
  const Declaration &declaration;
  linalg::GenericOp op;
  ImplicitLocOpBuilder builder;
  ModuleOp module;
  SmallVector<Value> operands; ///< Of the next call.
  SmallVector<Value> values;   ///< Of the formula's variables. A loop's counts tiles.
  SmallVector<unsigned> loops;
  size_t outputLevels;
  std::vector<Tiles> inputs;
  Tiles starts, results;
  Place output; ///< The current tile of the result.
  Place work;   ///< Where a call writes, if it writes to memory.
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> notes;
};

} // namespace

Tiles CallLoops::tilesOf(const Binding &binding, Type carrier, const std::string &name) {
  Value buffer = bufferOf(builder, binding.source);
  bool goesBack =
      llvm::any_of(binding.axes, [&](const Axis &axis) { return strideOf(binding, axis) < 0; });
  bool repaysCopy =
      isa_and_present<VectorType>(carrier) && isScattered(binding) && reuseOf(match, binding) > 1;
  if (!needsFiller(match, binding) && !goesBack && !repaysCopy)
    return Tiles::inSource(builder, match, binding, buffer);
  notes.insert("packs " + name);
  return Tiles::packed(builder, match, binding, buffer);
}

/// `place` in the shape of `type`, if it can be passed without a copy.
std::optional<Place> CallLoops::inPlace(const Place &place, Type type, MemRefType carrier,
                                        int64_t alignment) {
  std::optional<Place> shaped = place.reshaped(shapeOf(type));
  return shaped && shaped->suits(carrier) && alignment == 1 && !carrier.getMemorySpace()
             ? shaped
             : std::nullopt;
}

Value CallLoops::passInput(size_t input) {
  const Binding &binding = match.inputs[input];
  const Operand &demands = *declaration.inputs[input].demands;
  if (binding.parameter)
    return getValueOrCreateCastToIndexLike(
        builder, op.getLoc(), demands.carrier,
        getValueOrCreateConstantIndexOp(
            builder, op.getLoc(), evaluate(builder, inTiles(match, *binding.parameter), values)));
  Place place = inputs[input].at(builder, values);
  auto carrier = dyn_cast<MemRefType>(demands.carrier);
  if (!carrier)
    return place.load(builder, demands.carrier);
  if (std::optional<Place> direct = inPlace(place, binding.type, carrier, demands.alignment))
    return direct->as(builder, carrier);
  notes.insert("stages " + nameOfInput(declaration, declaration.inputs[input].value));
  Place staged = Place::allocate(builder, shapeOf(binding.type), carrier, demands.alignment);
  place.copyTo(builder, staged);
  return staged.as(builder, carrier);
}

/// Null if the result is written to the last argument, or to the accumulator.
Value CallLoops::call(const Declaration &callee, ValueRange arguments) {
  auto made = func::CallOp::create(builder, standInFor(module, callee), arguments);
  return callee.resultArgument ? nullptr : made.getResult(0);
}

Value CallLoops::passOperand(unsigned operand) {
  const Operand &demands = declaration.operands[operand];
  auto arguments =
      llvm::map_to_vector(inputsOf(operand), [&](size_t own) { return passInput(own); });
  if (!demands.load)
    return arguments.front();
  if (auto carrier = dyn_cast<MemRefType>(demands.carrier))
    arguments.push_back(Place::allocate(builder, shapeOf(demands.type), carrier, demands.alignment)
                            .as(builder, carrier));
  Value loaded = call(*demands.load, arguments);
  return loaded ? loaded : arguments.back();
}

size_t CallLoops::levelOf(unsigned operand) const {
  size_t level = loops.size();
  while (level > 0 && llvm::none_of(inputsOf(operand), [&](size_t input) {
           return inputs[input].offset.factorOf(loops[level - 1]) != 0 ||
                  movesWith(match.inputs[input], loops[level - 1]);
         }))
    --level;
  return level;
}

Value CallLoops::emitCall(Value accumulator) {
  SmallVector<Value> arguments = operands;
  for (auto [operand, argument] : llvm::enumerate(arguments))
    if (isAccumulator(operand))
      argument = accumulator;
  auto fold = [&](ImplicitLocOpBuilder &at, Value sum, Value partial) {
    return applyTerm(at, *declaration.formula.step, {sum, partial});
  };
  if (!declaration.resultArgument) {
    Value result = call(declaration, arguments);
    return match.addsPartials ? fold(builder, accumulator, result) : result;
  }
  unsigned written = *declaration.resultArgument;
  if (written == arguments.size())
    arguments.emplace_back();
  else if (!isAccumulator(written))
    inputs[inputsOf(written).front()].at(builder, values).copyTo(builder, work);
  arguments[written] = work.as(builder, cast<MemRefType>(declaration.resultCarrier));
  call(declaration, arguments);
  if (match.addsPartials)
    work.copyTo(builder, output, fold);
  return nullptr;
}

Value CallLoops::emitLoop(size_t level, Value accumulator) {
  if (level == loops.size())
    return emitCall(accumulator);
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  Value zero = constant(0);
  Value end = constant(match.tiles(loops[level]));
  auto loop = scf::ForOp::create(builder, zero, end, constant(1),
                                 accumulator ? ValueRange(accumulator) : ValueRange());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  values[loops[level]] = loop.getInductionVar();
  Value next = emitLevel(level + 1, accumulator ? loop.getRegionIterArg(0) : nullptr);
  if (!accumulator)
    return nullptr;
  scf::YieldOp::create(builder, next);
  return loop.getResult(0);
}

void CallLoops::emitOutputTile() {
  output = results.at(builder, values);
  bool reduces = match.formula.start != nullptr;
  auto carrier = dyn_cast<MemRefType>(declaration.resultCarrier);
  if (!carrier) {
    Value start = !reduces   ? nullptr
                  : resets() ? call(*declaration.reset, {})
                             : starts.at(builder, values).load(builder, declaration.resultCarrier);
    output.store(builder, emitLoop(outputLevels, start));
    return;
  }
  size_t written = declaration.resultArgument.value_or(0);
  int64_t alignment = written < operands.size() ? declaration.operands[written].alignment : 1;
  std::optional<Place> direct =
      match.addsPartials ? std::nullopt : inPlace(output, match.result.type, carrier, alignment);
  work =
      direct ? *direct : Place::allocate(builder, shapeOf(match.result.type), carrier, alignment);
  if (resets()) {
    call(*declaration.reset, work.as(builder, carrier));
    if (match.addsPartials)
      work.copyTo(builder, output);
  } else if (reduces) {
    starts.at(builder, values).copyTo(builder, match.addsPartials ? output : work);
  }
  emitLoop(outputLevels, nullptr);
  if (!direct && !match.addsPartials) {
    notes.insert("stages the result");
    work.copyTo(builder, output);
  }
}

Value CallLoops::emitLevel(size_t level, Value accumulator) {
  for (auto [operand, value] : llvm::enumerate(operands))
    if (!isAccumulator(operand) && operand != declaration.resultArgument &&
        levelOf(operand) == level)
      value = passOperand(operand);
  if (level != outputLevels)
    return emitLoop(level, accumulator);
  emitOutputTile();
  return nullptr;
}

void CallLoops::recordShapes() {
  auto callsOutside = [&](size_t level) {
    int64_t count = 1;
    for (unsigned loop : ArrayRef(loops).take_front(level))
      count *= match.tiles(loop);
    return count;
  };
  auto recordHelper = [&](const Declaration &helper, size_t level, const std::string &role) {
    recordUse(module,
              useOf(helper, op, callsOutside(level), role + " of '" + declaration.name + "'"));
  };
  CallShape own;
  for (auto [operand, demands] : llvm::enumerate(declaration.operands)) {
    CallShape loaded;
    CallShape &shape = demands.load ? loaded : own;
    for (size_t input : inputsOf(operand)) {
      const Binding &binding = match.inputs[input];
      shape.types.push_back(binding.type);
      shape.ranges.push_back(binding.parameter
                                 ? std::optional(match.rangeOverTiles(*binding.parameter))
                                 : std::nullopt);
    }
    if (!demands.load)
      continue;
    own.types.push_back(demands.type);
    own.ranges.emplace_back();
    recordCallShape(module, demands.load->name, loaded);
    recordHelper(*demands.load, levelOf(operand), "loads argument " + std::to_string(operand));
  }
  recordCallShape(module, declaration.name, own);
  if (resets()) {
    recordCallShape(module, declaration.reset->name, {});
    recordHelper(*declaration.reset, outputLevels, "resets the accumulator");
  }
}

std::vector<std::string> CallLoops::emit() {
  Binding result = match.result;
  for (auto [dimension, size] : llvm::enumerate(result.shape))
    size = reachOf(match, result, dimension).high + 1;
  Value buffer = memref::AllocOp::create(
      builder, MemRefType::get(result.shape, getElementTypeOrSelf(result.type)));
  // In a region, a later op's `to_buffer` of the same tensor is not merged with this one's.
  auto region = scf::ExecuteRegionOp::create(builder, TypeRange(), /*no_inline=*/true);
  builder.createBlock(&region.getRegion());
  results = Tiles::inSource(builder, match, result, buffer);
  for (auto [input, binding] : llvm::zip(declaration.inputs, match.inputs))
    inputs.push_back(binding.source ? tilesOf(binding, input.demands->carrier,
                                              nameOfInput(declaration, input.value))
                                    : Tiles());
  if (Binding start = match.result; start.term && !resets()) {
    if (start.term->kind == Term::Constant) {
      start = {.source = arith::ConstantOp::create(builder, start.term->constant)};
      for (const Axis &axis : result.axes)
        start.axes.push_back({axis.size});
    }
    starts = tilesOf(start, Type(), "the accumulator");
  }
  emitLevel(0, nullptr);
  scf::YieldOp::create(builder);
  recordShapes();

  builder.setInsertionPoint(op);
  if (op->getNumResults() > 0)
    buffer = bufferization::ToTensorOp::create(
        builder, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer, /*restrict=*/true,
        /*writable=*/true);
  auto indices = llvm::map_to_vector(llvm::seq<unsigned>(result.shape.size()), Linear::variable);
  Value whole = boxOf(builder, buffer, indices, match.result.shape).first;
  if (op->getNumResults() > 0)
    op.getResult(0).replaceAllUsesWith(whole);
  else
    memref::CopyOp::create(builder, whole, op.getOutputs().front());
  op.erase();
  return notes.takeVector();
}

const Emitter &callEmitter() {
  static const Emitter emitter{[](const Match &) { return std::string(); },
                               [](const Match &match) { return CallLoops(match).emit(); }};
  return emitter;
}

} // namespace lockstep::intrinsics
