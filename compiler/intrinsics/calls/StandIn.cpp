#include "compiler/intrinsics/calls/StandIn.h"

#include "compiler/Passes.h"
#include "compiler/intrinsics/calls/Place.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using bufferization::MaterializeInDestinationOp;
using bufferization::ToTensorOp;

namespace lockstep::intrinsics {

bool isInStandIn(Operation *op) {
  for (; op; op = op->getParentOp())
    if (op->hasAttr(standsForAttribute))
      return true;
  return false;
}

static Value inDefaultSpace(ImplicitLocOpBuilder &builder, Value buffer) {
  MemRefType plain =
      MemRefType::Builder(cast<MemRefType>(buffer.getType())).setMemorySpace(nullptr);
  return plain == buffer.getType() ? buffer
                                   : memref::MemorySpaceCastOp::create(builder, plain, buffer);
}

static Value allocateLike(ImplicitLocOpBuilder &builder, Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return memref::AllocOp::create(builder, MemRefType::get(type.getShape(), type.getElementType()));
}

static void write(ImplicitLocOpBuilder &builder, Value tensor, Value buffer) {
  MaterializeInDestinationOp::create(builder, tensor, inDefaultSpace(builder, buffer))
      .setWritable(true);
}

/// A carrier's value, in the meaning's `type`.
static Value unwrap(ImplicitLocOpBuilder &builder, Value carried, Type type, bool isWritable) {
  if (!isa<TensorType>(type))
    return carried;
  if (!isa<MemRefType>(carried.getType())) {
    Value buffer = allocateLike(builder, type);
    Place::whole(builder, buffer).store(builder, carried);
    carried = buffer;
    isWritable = true;
  }
  return ToTensorOp::create(builder, type, inDefaultSpace(builder, carried), /*restrict=*/true,
                            isWritable);
}

static Value wrap(ImplicitLocOpBuilder &builder, Value value, Type carrier) {
  if (!isa<TensorType>(value.getType()))
    return value;
  Value buffer = allocateLike(builder, value.getType());
  write(builder, value, buffer);
  return Place::whole(builder, buffer).load(builder, carrier);
}

func::FuncOp standInFor(ModuleOp module, const Declaration &declaration) {
  ImplicitLocOpBuilder builder(declaration.meaning->getLoc(), module.getContext());
  StringAttr name = builder.getStringAttr(declaration.name);
  StringAttr digest = builder.getStringAttr(declaration.digest);
  for (auto function : module.getOps<func::FuncOp>())
    if (function->getAttr(standsForAttribute) == name &&
        function->getAttr(digestAttribute) == digest)
      return function;

  auto function = func::FuncOp::create(builder.getLoc(), "intrinsic." + declaration.name,
                                       declaration.signature);
  function.setPrivate();
  function.setNoInline(true);
  function->setAttr(standsForAttribute, name);
  function->setAttr(digestAttribute, digest);
  SymbolTable(module).insert(function);
  builder.setInsertionPointToStart(function.addEntryBlock());

  Block &meaning = func::FuncOp(declaration.generalized).front();
  IRMapping values;
  for (BlockArgument argument : meaning.getArguments())
    values.map(argument,
               unwrap(builder, function.getArgument(argument.getArgNumber()), argument.getType(),
                      argument.getArgNumber() == declaration.resultArgument));
  for (Operation &op : meaning.without_terminator())
    builder.clone(op, values);
  Value result = values.lookup(meaning.getTerminator()->getOperand(0));
  if (declaration.resultArgument) {
    write(builder, result, function.getArgument(*declaration.resultArgument));
    func::ReturnOp::create(builder);
  } else {
    func::ReturnOp::create(builder, wrap(builder, result, declaration.resultCarrier));
  }
  return function;
}

Value callOnTensors(ImplicitLocOpBuilder &builder, const Declaration &declaration,
                    ValueRange operands) {
  auto tile = [&](Type type, Type carrier, int64_t alignment) {
    auto buffer = cast<MemRefType>(carrier);
    return Place::allocate(builder, cast<ShapedType>(type).getShape(), buffer, alignment);
  };
  SmallVector<Value> arguments;
  for (auto [value, operand] : llvm::zip(operands, declaration.operands)) {
    auto buffer = dyn_cast<MemRefType>(operand.carrier);
    if (!buffer) {
      arguments.push_back(wrap(builder, value, operand.carrier));
      continue;
    }
    Place place = tile(value.getType(), buffer, operand.alignment);
    write(builder, value, place.view(builder).first);
    arguments.push_back(place.as(builder, buffer));
  }
  Type type = declaration.resultType();
  if (declaration.resultArgument == arguments.size())
    arguments.push_back(tile(type, declaration.resultCarrier, 1)
                            .as(builder, cast<MemRefType>(declaration.resultCarrier)));
  Operation *parent = builder.getInsertionBlock()->getParentOp();
  auto call = func::CallOp::create(
      builder, standInFor(parent->getParentOfType<ModuleOp>(), declaration), arguments);
  return unwrap(builder,
                declaration.resultArgument ? arguments[*declaration.resultArgument]
                                           : call.getResult(0),
                type, /*isWritable=*/false);
}

} // namespace lockstep::intrinsics
