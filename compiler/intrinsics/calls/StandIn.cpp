#include "compiler/intrinsics/calls/StandIn.h"

#include "compiler/Passes.h"
#include "compiler/intrinsics/calls/Place.h"
#include "semantics/ir/Tensor.h"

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

namespace {

/// A tile with gaps in and after it, and a twin that holds what a call has to leave there.
struct GuardedTile {
  Place place, twin;

  GuardedTile(ImplicitLocOpBuilder &builder, Type type, Type carrier, int64_t alignment) {
    constexpr int64_t gap = 16;
    auto buffer = cast<MemRefType>(carrier);
    Type element = buffer.getElementType();
    // No result is likely to be this, and it spoils any sum that reads it.
    Value pattern = arith::ConstantOp::create(
        builder,
        isa<FloatType>(element)
            ? TypedAttr(builder.getFloatAttr(element, -91.75))
            : builder.getIntegerAttr(element, APInt(8, 0x5b).zextOrTrunc(elementBits(element))));
    for (Place *each : {&place, &twin}) {
      *each = Place::allocate(builder, cast<ShapedType>(type).getShape(), buffer, alignment, gap);
      linalg::FillOp::create(builder, pattern, each->flat);
    }
  }

  void assertUntouched(ImplicitLocOpBuilder &builder, const Twine &message) const {
    AffineMap same = builder.getDimIdentityMap();
    linalg::GenericOp::create(
        builder, place.flat, twin.flat, ArrayRef{same, same}, utils::IteratorType::parallel,
        [&](OpBuilder &nested, Location location, ValueRange elements) {
          ImplicitLocOpBuilder body(location, nested);
          auto bits = llvm::map_to_vector(elements, [&](Value element) -> Value {
            if (!isa<FloatType>(element.getType()))
              return element;
            return arith::BitcastOp::create(
                body, body.getIntegerType(elementBits(element.getType())), element);
          });
          cf::AssertOp::create(
              body, arith::CmpIOp::create(body, arith::CmpIPredicate::eq, bits[0], bits[1]),
              message.str());
          linalg::YieldOp::create(body, elements[1]);
        });
  }
};

} // namespace

Value callOnTensors(ImplicitLocOpBuilder &builder, const Declaration &declaration,
                    ValueRange operands) {
  builder.getContext()->loadDialect<cf::ControlFlowDialect>();
  SmallVector<Value> arguments;
  std::map<size_t, GuardedTile> tiles;
  auto addTile = [&](Type type, Type carrier, int64_t alignment) -> const GuardedTile & {
    const GuardedTile &tile =
        tiles.try_emplace(arguments.size(), builder, type, carrier, alignment).first->second;
    arguments.push_back(tile.place.as(builder, cast<MemRefType>(carrier)));
    return tile;
  };
  for (auto [value, operand] : llvm::zip(operands, declaration.operands)) {
    if (!isa<MemRefType>(operand.carrier)) {
      arguments.push_back(wrap(builder, value, operand.carrier));
      continue;
    }
    const GuardedTile &tile = addTile(value.getType(), operand.carrier, operand.alignment);
    write(builder, value, tile.place.view(builder).first);
    tile.place.copyTo(builder, tile.twin);
  }
  Type type = declaration.resultType();
  if (declaration.resultArgument == arguments.size())
    addTile(type, declaration.resultCarrier, 1);
  Operation *parent = builder.getInsertionBlock()->getParentOp();
  auto call = func::CallOp::create(
      builder, standInFor(parent->getParentOfType<ModuleOp>(), declaration), arguments);
  for (const auto &[position, tile] : tiles) {
    if (position != declaration.resultArgument) {
      tile.assertUntouched(builder,
                           "it wrote to operand " + Twine(position) + ", which it may only read");
      continue;
    }
    tile.place.copyTo(builder, tile.twin);
    tile.assertUntouched(builder, "it wrote outside its result");
  }
  return unwrap(builder,
                declaration.resultArgument ? arguments[*declaration.resultArgument]
                                           : call.getResult(0),
                type, /*isWritable=*/false);
}

} // namespace lockstep::intrinsics
