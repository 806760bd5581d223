#include "golden/intrinsics/Harness.h"

#include "compiler/intrinsics/calls/StandIn.h"

using namespace mlir;
using namespace lockstep::intrinsics;

namespace lockstep {

/// Leaves the builder in the entry.
static OwningOpRef<ModuleOp> startProgram(ImplicitLocOpBuilder &builder,
                                          ArrayRef<RankedTensorType> operands, Type result) {
  builder.getContext()
      ->loadDialect<arith::ArithDialect, func::FuncDialect, linalg::LinalgDialect, scf::SCFDialect,
                    tensor::TensorDialect, affine::AffineDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getLoc());
  builder.setInsertionPointToEnd(module->getBody());
  auto entry = func::FuncOp::create(
      builder, "main", builder.getFunctionType(llvm::to_vector_of<Type>(operands), result));
  builder.setInsertionPointToEnd(entry.addEntryBlock());
  return module;
}

namespace {

/// One sample's part of a batch.
struct Slice {
  SmallVector<OpFoldResult> offsets, sizes, strides;

  Slice(Builder &builder, RankedTensorType batch, Value sample)
      : offsets(batch.getRank(), builder.getIndexAttr(0)),
        sizes(getAsIndexOpFoldResult(builder.getContext(), batch.getShape())),
        strides(batch.getRank(), builder.getIndexAttr(1)) {
    offsets.front() = sample;
    sizes.front() = strides.front();
  }
};

} // namespace

static Value takeSample(ImplicitLocOpBuilder &builder, Value batch, Value sample, bool isTensor) {
  if (!isTensor)
    return tensor::ExtractOp::create(builder, batch, sample);
  auto type = cast<RankedTensorType>(batch.getType());
  Slice slice(builder, type, sample);
  return tensor::ExtractSliceOp::create(builder, type.clone(type.getShape().drop_front()), batch,
                                        slice.offsets, slice.sizes, slice.strides);
}

static Value putSample(ImplicitLocOpBuilder &builder, Value value, Value batch, Value sample) {
  if (!isa<TensorType>(value.getType()))
    return tensor::InsertOp::create(builder, value, batch, sample);
  Slice slice(builder, cast<RankedTensorType>(batch.getType()), sample);
  return tensor::InsertSliceOp::create(builder, value, batch, slice.offsets, slice.sizes,
                                       slice.strides);
}

OwningOpRef<ModuleOp> buildCallLoop(const Declaration &declaration,
                                    ArrayRef<RankedTensorType> operands, RankedTensorType result) {
  ImplicitLocOpBuilder builder(declaration.meaning->getLoc(), result.getContext());
  OwningOpRef<ModuleOp> module = startProgram(builder, operands, result);
  ValueRange batches = builder.getBlock()->getArguments();
  Value empty = tensor::EmptyOp::create(builder, result.getShape(), result.getElementType());
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value one = arith::ConstantIndexOp::create(builder, 1);
  Value count = arith::ConstantIndexOp::create(builder, result.getDimSize(0));
  auto loop = scf::ForOp::create(builder, zero, count, one, empty);
  func::ReturnOp::create(builder, loop.getResults());

  builder.setInsertionPointToEnd(loop.getBody());
  Value sample = loop.getInductionVar();
  SmallVector<Value> arguments;
  for (auto [batch, operand] : llvm::zip(batches, declaration.operands))
    arguments.push_back(takeSample(builder, batch, sample, isa<TensorType>(operand.type)));
  Value value = callOnTensors(builder, declaration, arguments);
  scf::YieldOp::create(builder, putSample(builder, value, loop.getRegionIterArg(0), sample));
  return module;
}

namespace {

/// Writes terms of a meaning's formula as generics whose first loop counts the samples.
class Batcher {
public:
  Batcher(const Declaration &declaration, int64_t samples)
      : declaration(declaration), formula(declaration.formula), samples(samples) {}

  bool canWrite(const TermRef &root) const;
  OwningOpRef<ModuleOp> write(ArrayRef<RankedTensorType> operands);

private:
  AffineExpr expressionOf(const Linear &index) const;
  AffineMap mapOf(ArrayRef<Linear> indices) const;
  Value batchOf(Value source) const;
  Value scalarOf(ImplicitLocOpBuilder &builder, const Term &term, Value accumulator);
  Value genericOf(ImplicitLocOpBuilder &builder, const TermRef &root, Value output, bool reduces);

  const Declaration &declaration;
  const Formula &formula;
  int64_t samples;
  ValueRange batches;
  SmallVector<unsigned>
      loops; ///< The variables of the generic being written, after the first loop.
  DenseMap<const Term *, Value> scalars;
};

} // namespace

bool Batcher::canWrite(const TermRef &root) const {
  bool can = llvm::all_of(formula.variables, std::mem_fn(&Variable::isLoop)) &&
             llvm::none_of(declaration.operands, [](const Operand &each) { return each.load; });
  forEachTerm(root, [&](const TermRef &term) {
    if (term->kind == Term::Read)
      can &= !term->constant && llvm::any_of(declaration.inputs, [&](const Input &input) {
        return input.value == term->source;
      });
    else if (term->kind == Term::Apply)
      can &= OperationName(term->name, term->type.getContext()).isRegistered();
  });
  return can;
}

AffineExpr Batcher::expressionOf(const Linear &index) const {
  auto renumber = [&](unsigned variable) {
    return Linear::variable(1 + (llvm::find(loops, variable) - loops.begin()));
  };
  return index.replace(renumber).toAffine(declaration.meaning->getContext());
}

AffineMap Batcher::mapOf(ArrayRef<Linear> indices) const {
  MLIRContext *context = declaration.meaning->getContext();
  SmallVector<AffineExpr> results = {getAffineDimExpr(0, context)};
  for (const Linear &index : indices)
    results.push_back(expressionOf(index));
  return AffineMap::get(1 + loops.size(), 0, results, context);
}

Value Batcher::batchOf(Value source) const {
  return batches[llvm::find_if(declaration.inputs, [&](const Input &input) {
                   return input.value == source;
                 })->operand];
}

Value Batcher::scalarOf(ImplicitLocOpBuilder &builder, const Term &term, Value accumulator) {
  if (Value known = scalars.lookup(&term))
    return known;
  if (term.kind == Term::Accumulator)
    return accumulator;
  if (term.kind == Term::Constant)
    return arith::ConstantOp::create(builder, term.constant);
  if (term.kind == Term::Index) {
    SmallVector<Value> counters;
    for (size_t loop = 0; loop <= loops.size(); ++loop)
      counters.push_back(linalg::IndexOp::create(builder, loop));
    Value index = affine::AffineApplyOp::create(
        builder, AffineMap::get(counters.size(), 0, expressionOf(term.indices.front())), counters);
    return term.type.isIndex() ? index : arith::IndexCastOp::create(builder, term.type, index);
  }
  auto operandsOf = [&](const Term &parent) {
    return llvm::map_to_vector(parent.children, [&](const TermRef &child) {
      return scalarOf(builder, *child, accumulator);
    });
  };
  if (term.isFused) {
    SmallVector<Value> factors = operandsOf(*term.children[0]);
    return math::FmaOp::create(builder, factors[0], factors[1],
                               scalarOf(builder, *term.children[1], accumulator));
  }
  Value value = builder
                    .create(OperationState(builder.getLoc(), term.name, operandsOf(term), term.type,
                                           term.attributes.getValue()))
                    ->getResult(0);
  return scalars[&term] = value;
}

Value Batcher::genericOf(ImplicitLocOpBuilder &builder, const TermRef &root, Value output,
                         bool reduces) {
  loops = formula.loops(Variable::Output);
  SmallVector<utils::IteratorType> kinds(1 + loops.size(), utils::IteratorType::parallel);
  if (reduces)
    llvm::append_range(loops, formula.loops(Variable::Reduction));
  kinds.resize(1 + loops.size(), utils::IteratorType::reduction);

  llvm::SetVector<const Term *> reads;
  forEachTerm(root, [&](const TermRef &term) {
    if (term->kind == Term::Read)
      reads.insert(term.get());
  });
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (const Term *read : reads) {
    inputs.push_back(batchOf(read->source));
    maps.push_back(mapOf(read->indices));
  }
  maps.push_back(mapOf(formula.position));
  // A window's extent may show in no operand.
  if (!inversePermutation(concatAffineMaps(maps, builder.getContext()))) {
    SmallVector<int64_t> extents = {samples};
    for (unsigned loop : loops)
      extents.push_back(formula.variables[loop].extent());
    inputs.push_back(tensor::EmptyOp::create(builder, extents, builder.getI1Type()));
    maps.insert(maps.end() - 1, builder.getMultiDimIdentityMap(extents.size()));
  }
  auto body = [&](OpBuilder &nested, Location location, ValueRange elements) {
    ImplicitLocOpBuilder inner(location, nested);
    scalars.clear();
    for (auto [read, element] : llvm::zip(reads, elements))
      scalars[read] = element;
    linalg::YieldOp::create(inner, scalarOf(inner, *root, elements.back()));
  };
  return linalg::GenericOp::create(builder, output.getType(), inputs, output, maps, kinds, body)
      .getResult(0);
}

OwningOpRef<ModuleOp> Batcher::write(ArrayRef<RankedTensorType> operands) {
  SmallVector<int64_t> shape = {samples};
  for (const Linear &index : formula.position)
    shape.push_back(formula.rangeOf(index).high + 1);
  auto result = RankedTensorType::get(shape, formula.step->type);
  ImplicitLocOpBuilder builder(declaration.meaning->getLoc(), result.getContext());
  OwningOpRef<ModuleOp> module = startProgram(builder, operands, result);
  batches = builder.getBlock()->getArguments();

  const TermRef &start = formula.start;
  Value output;
  if (start && start->kind == Term::Read &&
      ArrayRef(start->indices) == ArrayRef(formula.position) &&
      batchOf(start->source).getType() == result) {
    output = batchOf(start->source);
  } else {
    output = tensor::EmptyOp::create(builder, shape, result.getElementType());
    if (start)
      output = genericOf(builder, start, output, /*reduces=*/false);
  }
  func::ReturnOp::create(builder, genericOf(builder, formula.step, output, start != nullptr));
  return module;
}

OwningOpRef<ModuleOp> buildBatchedGeneric(const Declaration &declaration,
                                          ArrayRef<RankedTensorType> operands, int64_t samples) {
  const Formula &formula = declaration.formula;
  Batcher batcher(declaration, samples);
  if (!batcher.canWrite(formula.step) || (formula.start && !batcher.canWrite(formula.start)))
    return nullptr;
  return batcher.write(operands);
}

} // namespace lockstep
