#include "compiler/cuda/tensors/ScalarCalls.h"

#include "compiler/intrinsics/calls/CallShapes.h"
#include "compiler/intrinsics/calls/StandIn.h"

using namespace mlir;
using namespace lockstep::intrinsics;

namespace lockstep::cuda {

static std::string obstacle(const Match &match) {
  FunctionType signature = match.declaration->signature;
  if (match.declaration->formula.start ||
      !llvm::all_of(llvm::concat<const Type>(signature.getInputs(), signature.getResults()),
                    [](Type type) { return type.isIntOrIndexOrFloat(); }) ||
      isa<ShapedType>(match.declaration->resultType()))
    return "on cuda a thread calls it for one element, and it takes tiles; declare it on scalars";
  if (match.formula.start)
    return "on cuda it is not used in a reduction; apply it in an op of its own";
  bool isPlain =
      llvm::all_of(match.formula.variables, std::mem_fn(&Variable::isLoop)) &&
      llvm::all_of(match.inputs, [](const Binding &binding) {
        return binding.term && (binding.term->kind != Term::Read || !binding.term->constant);
      });
  return isPlain ? "" : "on cuda it takes no padding and no parameter; pass plain values";
}

static std::vector<std::string> emit(const Match &match) {
  linalg::GenericOp op = match.op;
  auto module = op->getParentOfType<ModuleOp>();
  const Declaration &declaration = *match.declaration;
  auto body = [&](OpBuilder &nested, Location location, ValueRange) {
    ImplicitLocOpBuilder builder(location, nested);
    SmallVector<Value> loops;
    for (unsigned loop : llvm::seq(op.getNumLoops()))
      loops.push_back(linalg::IndexOp::create(builder, loop));
    SmallVector<Value> arguments;
    for (const Binding &binding : match.inputs) {
      auto indices = llvm::map_to_vector(binding.indices, [&](const Linear &index) -> Value {
        return affine::AffineApplyOp::create(
            builder, AffineMap::get(loops.size(), 0, index.toAffine(op.getContext())), loops);
      });
      Value source = binding.source;
      if (isa<TensorType>(source.getType()))
        source = tensor::ExtractOp::create(builder, source, indices);
      else if (isa<MemRefType>(source.getType()))
        source = memref::LoadOp::create(builder, source, indices);
      arguments.push_back(source);
    }
    linalg::YieldOp::create(
        builder,
        func::CallOp::create(builder, standInFor(module, declaration), arguments).getResults());
  };
  OpBuilder builder(op);
  op->replaceAllUsesWith(linalg::GenericOp::create(
      builder, op.getLoc(), op.getResultTypes(), ValueRange(), op.getDpsInits(),
      op.getIndexingMapsArray().back(), op.getIteratorTypesArray(), body));
  op.erase();
  CallShape shape;
  for (const Operand &operand : declaration.operands) {
    shape.types.push_back(operand.type);
    shape.ranges.emplace_back();
  }
  recordCallShape(module, declaration.name, shape);
  return {};
}

const Emitter &scalarCallEmitter() {
  static const Emitter emitter{obstacle, emit};
  return emitter;
}

} // namespace lockstep::cuda
