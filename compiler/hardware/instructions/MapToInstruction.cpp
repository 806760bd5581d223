#include "compiler/hardware/instructions/MapToInstruction.h"

#include "compiler/hardware/instructions/Ports.h"
#include "compiler/hardware/linalg/Constants.h"
#include "compiler/hardware/linalg/Generics.h"
#include "compiler/hardware/tiles/Nest.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace lockstep::intrinsics;

namespace lockstep::hardware {
namespace {

/// A tensor, and where an iteration of the op reads it.
struct Source {
  Value tensor;
  SmallVector<Linear> indices;
  TypedAttr filler;

  RankedTensorType type() const { return cast<RankedTensorType>(tensor.getType()); }
};

Interval rangeOf(const Linear &index, ArrayRef<int64_t> extents) {
  return index.range([&](unsigned loop) { return Interval{0, extents[loop] - 1}; });
}

Value buildTerm(ImplicitLocOpBuilder &builder, const Term &term,
                function_ref<Value(const Term &)> argumentOf,
                DenseMap<const Term *, Value> &built) {
  if (Value known = built.lookup(&term))
    return known;
  if (term.kind == Term::Constant)
    return arith::ConstantOp::create(builder, term.constant);
  if (term.kind != Term::Apply)
    return argumentOf(term);
  auto children = term.children;
  if (term.isFused)
    children = {children[0]->children[0], children[0]->children[1], children[1]};
  OperationState state(builder.getLoc(),
                       term.isFused ? math::FmaOp::getOperationName() : StringRef(term.name));
  for (const TermRef &child : children)
    state.addOperands(buildTerm(builder, *child, argumentOf, built));
  state.addTypes(term.type);
  if (term.attributes)
    state.addAttributes(term.attributes.getValue());
  return built[&term] = builder.create(state)->getResult(0);
}

class Mapper {
public:
  explicit Mapper(const Match &match)
      : match(match), op(match.op), instruction(instructionOf(match)), builder(op.getLoc(), op),
        extents(op.getStaticLoopRanges()) {
    for (unsigned loop : llvm::seq<unsigned>(extents.size()))
      padded.push_back(match.tiles(loop) * match.tile[loop]);
  }

  std::vector<std::string> replaceOp() {
    for (const Binding &binding : match.inputs)
      if (!binding.isAccumulator)
        addInput(binding);
    Value output = buildOutput();
    addMissingExtents();
    maps.push_back(op.getIndexingMapsArray().back());
    SmallVector<utils::IteratorType> kinds;
    for (unsigned loop : llvm::seq<unsigned>(extents.size()))
      kinds.push_back(reduces(loop) ? utils::IteratorType::reduction
                                    : utils::IteratorType::parallel);
    auto mapped = linalg::GenericOp::create(
        builder, output.getType(), inputs, output, maps, kinds,
        [&](OpBuilder &inner, Location, ValueRange arguments) { buildBody(inner, arguments); });
    instruction.attachTo(mapped);

    std::vector<std::string> notes;
    if (!keepSchedule(mapped))
      notes.emplace_back("the schedule that was given does not suit its tile, and is planned anew");
    ArrayRef<int64_t> shape = op.getShape(op.getDpsInitOperand(0));
    op->getResult(0).replaceAllUsesWith(buildSlice(builder, op.getLoc(), mapped.getResult(0),
                                                   SmallVector<int64_t>(shape.size(), 0), shape));
    op->erase();
    return notes;
  }

private:
  bool reduces(unsigned loop) const {
    return match.formula.variables[loop].kind == Variable::Reduction;
  }

  Value splat(TypedAttr value, ArrayRef<int64_t> shape) {
    return arith::ConstantOp::create(
        builder, DenseElementsAttr::get(RankedTensorType::get(shape, value.getType()), value));
  }

  /// Makes every iteration up to `ends` read within the tensor. Those that go beyond what the op
  /// itself reads get the filler.
  void cover(Source &source, ArrayRef<int64_t> ends) {
    SmallVector<int64_t> kept(source.type().getShape());
    SmallVector<int64_t> low;
    SmallVector<int64_t> high;
    for (auto [index, size] : llvm::zip(source.indices, kept)) {
      Interval needed = rangeOf(index, ends);
      if (int64_t last = rangeOf(index, extents).high; needed.high > last && last >= 0)
        size = std::min(size, last + 1);
      low.push_back(std::max<int64_t>(0, -needed.low));
      high.push_back(std::max<int64_t>(0, needed.high + 1 - size));
      index.constant += low.back();
    }
    if (llvm::sum_of(low) + llvm::sum_of(high) == 0)
      return;
    Value part =
        buildSlice(builder, op.getLoc(), source.tensor, SmallVector<int64_t>(kept.size(), 0), kept);
    if (part != source.tensor)
      part = foldedMove(part.getDefiningOp());
    source.tensor = foldedMove(tensor::PadOp::create(
        builder, op.getLoc(), Type(), part, getAsIndexOpFoldResult(builder.getContext(), low),
        getAsIndexOpFoldResult(builder.getContext(), high),
        arith::ConstantOp::create(builder, source.filler).getResult()));
  }

  AffineMap mapOf(ArrayRef<Linear> indices, size_t loops) {
    auto positions = llvm::map_to_vector(
        indices, [&](const Linear &index) { return index.toAffine(builder.getContext()); });
    return AffineMap::get(loops, 0, positions, builder.getContext());
  }

  /// The padded reductions along which the operand has to end in its filler.
  SmallVector<unsigned> filledLoops(const Binding &binding) const {
    SmallVector<unsigned> loops;
    for (const Axis &axis : binding.axes)
      if (axis.loop && binding.filler && reduces(*axis.loop) && match.isPadded(*axis.loop))
        loops.push_back(*axis.loop);
    return loops;
  }

  /// A tile is a box that starts at its first iteration, and a pad ends a dimension.
  static bool needsCopy(const Source &source, ArrayRef<unsigned> filled) {
    auto goesBack = [](const Linear &index) {
      return llvm::any_of(index.factors, [](const auto &term) { return term.second < 0; });
    };
    return llvm::any_of(source.indices, goesBack) || llvm::any_of(filled, [&](unsigned loop) {
             return llvm::none_of(source.indices, [&](const Linear &index) {
               return index.factors.size() == 1 && index.factorOf(loop) != 0;
             });
           });
  }

  /// Gives each loop that the source depends on, and each of `filled`, a dimension of its own.
  void copyByLoops(Source &source, ArrayRef<unsigned> filled) {
    cover(source, extents);
    SmallVector<Linear> renumbered(extents.size());
    SmallVector<Linear> plain;
    SmallVector<int64_t> shape;
    for (unsigned loop : llvm::seq<unsigned>(extents.size()))
      if (llvm::is_contained(filled, loop) ||
          llvm::any_of(source.indices, [&](const Linear &at) { return at.factorOf(loop) != 0; })) {
        renumbered[loop] = Linear::variable(shape.size());
        plain.push_back(Linear::variable(loop));
        shape.push_back(extents[loop]);
      }
    for (Linear &index : source.indices)
      index = index.replace([&](unsigned loop) { return renumbered[loop]; });
    source.tensor = buildElementwise(
        builder, NameLoc::get(builder.getStringAttr("copy"), op.getLoc()),
        source.type().clone(shape), source.tensor,
        [](OpBuilder &, ValueRange elements) { return elements[0]; },
        withIdleRemainders(mapOf(source.indices, shape.size()), shape, source.type().getShape()));
    source.indices = plain;
  }

  Source sourceOf(const Binding &binding, Type element) {
    TypedAttr zero = builder.getZeroAttr(element);
    Source source{binding.source, binding.indices, binding.filler ? binding.filler : zero};
    // Operands stay tensors, since later passes move scalars into the body.
    if (!source.tensor)
      return {splat(zero, {}), {}, zero};
    if (TypedAttr value; !isa<ShapedType>(source.tensor.getType()))
      source.tensor = matchPattern(source.tensor, m_Constant(&value))
                          ? splat(value, {})
                          : tensor::SplatOp::create(builder, source.tensor, ArrayRef<int64_t>());
    else if (TypedAttr fill = fillValue(source.tensor))
      source.tensor = splat(fill, source.type().getShape());
    return source;
  }

  void addInput(const Binding &binding) {
    Value operand = match.declaration->inputs[&binding - match.inputs.data()].value;
    Source source = sourceOf(binding, getElementTypeOrSelf(operand));
    if (SmallVector<unsigned> filled = filledLoops(binding); needsCopy(source, filled))
      copyByLoops(source, filled);
    cover(source, padded);
    arguments[operand] = inputs.size();
    inputs.push_back(source.tensor);
    maps.push_back(
        withIdleRemainders(mapOf(source.indices, padded.size()), padded, source.type().getShape()));
  }

  Value buildOutput() {
    Value init = op.getDpsInits().front();
    Type element = getElementTypeOrSelf(init);
    SmallVector<int64_t> shape = Nest::tileOf(op.getIndexingMapsArray().back(), padded);
    if (!instruction.accumulator && !instruction.fold)
      return instruction.start ? splat(instruction.start, shape)
                               : tensor::EmptyOp::create(builder, shape, element);
    if (TypedAttr fill = fillValue(init))
      return splat(fill, shape);
    Source source{init, match.formula.position, builder.getZeroAttr(element)};
    cover(source, padded);
    return source.tensor;
  }

  /// A loop takes its extent from a dimension that it indexes alone. An unread input gives it one.
  void addMissingExtents() {
    SmallVector<AffineMap> all = maps;
    all.push_back(op.getIndexingMapsArray().back());
    AffineMap together = concatAffineMaps(all, builder.getContext());
    SmallVector<Linear> missing;
    for (unsigned loop : llvm::seq<unsigned>(padded.size()))
      if (!llvm::is_contained(together.getResults(), builder.getAffineDimExpr(loop)))
        missing.push_back(Linear::variable(loop));
    if (missing.empty())
      return;
    maps.push_back(mapOf(missing, padded.size()));
    inputs.push_back(
        tensor::EmptyOp::create(builder, maps.back().compose(padded), builder.getI1Type()));
  }

  void buildBody(OpBuilder &inner, ValueRange elements) {
    ImplicitLocOpBuilder located(op.getLoc(), inner);
    auto argumentOf = [&](const Term &term) {
      return elements[arguments.lookup_or(term.source, elements.size() - 1)];
    };
    DenseMap<const Term *, Value> built;
    linalg::YieldOp::create(
        located, buildTerm(located, *match.declaration->formula.step, argumentOf, built));
  }

  /// False if a part of the user's schedule had to go.
  bool keepSchedule(linalg::GenericOp mapped) {
    ScopedDiagnosticHandler quiet(builder.getContext(), [](Diagnostic &) { return success(); });
    bool isWhole = true;
    for (StringRef name : {orderAttribute, tileAttribute, unrollAttribute, interleaveAttribute}) {
      if (!op->hasAttr(name))
        continue;
      mapped->setAttr(name, op->getAttr(name));
      if (failed(Schedule::of(mapped))) {
        mapped->removeAttr(name);
        isWhole = false;
      }
    }
    return isWhole;
  }

  const Match &match;
  linalg::GenericOp op;
  Instruction instruction;
  ImplicitLocOpBuilder builder;
  SmallVector<int64_t> extents, padded;
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  DenseMap<Value, size_t> arguments; ///< From an operand of the meaning to its input.
};

} // namespace

const Emitter &instructionEmitter() {
  static const Emitter emitter{obstacleInHardware,
                               [](const Match &match) { return Mapper(match).replaceOp(); }};
  return emitter;
}

} // namespace lockstep::hardware
