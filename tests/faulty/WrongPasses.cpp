#include "tests/faulty/WrongPasses.h"

#include "semantics/ir/Layers.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassRegistry.h"

#include <csignal>
#include <unistd.h>

using namespace mlir;

namespace lockstep::testing {

namespace {

struct Fault {
  StringRef name;
  /// Whether it applied to the op.
  bool (*apply)(Operation *op);
};

/// Applies a fault to the last op that takes it.
class WrongPass : public PassWrapper<WrongPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(WrongPass)

  explicit WrongPass(Fault fault) : fault(fault) {}
  StringRef getArgument() const override { return fault.name; }

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) { ops.push_back(op); });
    if (llvm::none_of(llvm::reverse(ops), fault.apply)) {
      getOperation().emitError("found nothing to break");
      signalPassFailure();
    }
  }

private:
  Fault fault;
};

} // namespace

/// Multiplies the first operand by itself, not by the second.
static bool squareOperand(Operation *op) {
  if (!isa<arith::MulIOp, arith::MulFOp, math::FmaOp, vector::FMAOp>(op) ||
      getElementTypeOrSelf(op->getResult(0)).isIndex() || op->getOperand(0) == op->getOperand(1))
    return false;
  op->setOperand(1, op->getOperand(0));
  return true;
}

/// Keeps eleven bits of each product, as a careless use of f16 would.
static bool narrowProduct(Operation *op) {
  auto product = dyn_cast<arith::MulFOp>(op);
  if (!product || !product.getType().isF32())
    return false;
  ImplicitLocOpBuilder builder(op->getLoc(), op->getContext());
  builder.setInsertionPointAfter(op);
  Value narrow = arith::TruncFOp::create(builder, builder.getF16Type(), product.getResult());
  product.getResult().replaceAllUsesExcept(
      arith::ExtFOp::create(builder, product.getType(), narrow), narrow.getDefiningOp());
  return true;
}

/// Runs a reduction backwards. That is right for a pass that reorders, and wrong for an exact one.
static bool reverseReduction(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || generic.getNumReductionLoops() == 0)
    return false;
  SmallVector<unsigned> loops;
  generic.getReductionDims(loops);
  AffineExpr loop = getAffineDimExpr(loops.back(), op->getContext());
  AffineExpr reversed = generic.getStaticLoopRanges()[loops.back()] - 1 - loop;
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  // One operand has to keep giving the loop its extent, so a forward copy of the first is added.
  AffineMap forward = maps.front();
  for (AffineMap &map : maps)
    map = map.replace(loop, reversed, map.getNumDims(), 0);
  maps.insert(maps.begin(), forward);
  SmallVector<Value> inputs = generic.getInputs();
  inputs.insert(inputs.begin(), Value(inputs.front()));
  generic.getInputsMutable().assign(inputs);
  generic.getBody()->insertArgument(0U, getElementTypeOrSelf(inputs.front()), op->getLoc());
  generic.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  return true;
}

static bool dropFill(Operation *op) {
  auto fill = dyn_cast<linalg::FillOp>(op);
  if (fill)
    fill->replaceAllUsesWith(fill.getOutputs());
  return fill != nullptr;
}

static bool dropReturnedValues(Operation *op) {
  if (isa<func::ReturnOp>(op))
    op->setOperands({});
  return isa<func::ReturnOp>(op);
}

/// Changes a resource's data, and no op.
static bool alterResource(Operation *op) {
  auto constant = op->getAttrOfType<DenseResourceElementsAttr>("value");
  if (!constant)
    return false;
  SmallVector<char> bytes(constant.getData());
  bytes.front() ^= 2;
  constant.getRawHandle().getResource()->setBlob(
      HeapAsmResourceBlob::allocateAndCopyWithAlign(bytes, alignof(uint64_t)));
  return true;
}

/// Gives an op of the layer that $LAYER names a constant that is a hundredth too large.
static bool plantConstant(Operation *op) {
  const char *layer = std::getenv("LAYER");
  if (!layer || layerOf(op->getLoc()) != layer || !isa<arith::MulFOp, math::FmaOp>(op))
    return false;
  for (OpOperand &operand : op->getOpOperands()) {
    FloatAttr value;
    auto spread = operand.get().getDefiningOp<vector::BroadcastOp>();
    OpOperand &scalar = spread ? spread.getSourceMutable() : operand;
    if (!matchPattern(scalar.get(), m_Constant(&value)))
      continue;
    // As a pass would that clones the constant, which all layers share.
    OpBuilder builder(scalar.get().getDefiningOp());
    scalar.set(arith::ConstantOp::create(
        builder, scalar.get().getLoc(),
        FloatAttr::get(value.getType(), 1.01 * value.getValueAsDouble())));
    return true;
  }
  return false;
}

static bool crash(Operation *) { std::abort(); }
static bool segfault(Operation *) { return std::raise(SIGSEGV) == 0; }
static bool exitEarly(Operation *) { std::exit(0); }
static bool failFatally(Operation *) { llvm::report_fatal_error("cannot go on"); }
static bool refuse(Operation *) { return false; }

static bool hang(Operation *) {
  while (true)
    pause();
}

static bool hoardMemory(Operation *) {
  static std::vector<std::string> hoard;
  // It ends by itself, so that a broken guard fails a test and not the machine.
  while (hoard.size() < 2048)
    hoard.emplace_back(1 << 20, 'x');
  return hang(nullptr);
}

static bool chatter(Operation *) {
  llvm::outs() << "chatter\n";
  llvm::outs().flush();
  return true;
}

void registerWrongPasses() {
  for (Fault fault :
       {Fault{"test-square-operand", squareOperand}, Fault{"test-narrow-product", narrowProduct},
        Fault{"test-reverse-reduction", reverseReduction}, Fault{"test-drop-fill", dropFill},
        Fault{"test-drop-returned-values", dropReturnedValues},
        Fault{"test-alter-resource", alterResource}, Fault{"test-plant-constant", plantConstant},
        Fault{"test-crash", crash}, Fault{"test-segfault", segfault}, Fault{"test-exit", exitEarly},
        Fault{"test-fatal-error", failFatally}, Fault{"test-refuse", refuse},
        Fault{"test-hang", hang}, Fault{"test-hoard-memory", hoardMemory},
        Fault{"test-chatter", chatter}})
    registerPass([fault] { return std::make_unique<WrongPass>(fault); });
}

} // namespace lockstep::testing
