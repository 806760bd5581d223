// A dialect plugin with one op, `%y = example.square %x : i32`, and passes into and out of it.
#include "Example.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"

using namespace mlir;

namespace {

struct SquareOp : Op<SquareOp, OpTrait::OneOperand, OpTrait::OneResult, OpTrait::ZeroRegions,
                     OpTrait::SameOperandsAndResultType> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SquareOp)
  using Op::Op;

  static StringRef getOperationName() { return "example.square"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  static ParseResult parse(OpAsmParser &parser, OperationState &state) {
    OpAsmParser::UnresolvedOperand operand;
    Type &type = state.types.emplace_back();
    return failure(parser.parseOperand(operand) || parser.parseColonType(type) ||
                   parser.resolveOperand(operand, type, state.operands));
  }
  void print(OpAsmPrinter &printer) {
    printer << ' ' << getOperand() << " : " << getOperand().getType();
  }
};

struct ExampleDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExampleDialect)

  explicit ExampleDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ExampleDialect>()) {
    addOperations<SquareOp>();
  }
  static StringRef getDialectNamespace() { return "example"; }
};

struct Raise : PassWrapper<Raise, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Raise)

  StringRef getArgument() const override { return "example-raise"; }
  StringRef getDescription() const override { return "Turn x * x into example.square"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<ExampleDialect>();
  }
  void runOnOperation() override {
    getOperation()->walk([](arith::MulIOp product) {
      if (product.getLhs() != product.getRhs())
        return;
      OperationState square(product.getLoc(), SquareOp::getOperationName(), product.getLhs(),
                            product.getType());
      product->replaceAllUsesWith(OpBuilder(product).create(square));
      product.erase();
    });
  }
};

struct Lower : PassWrapper<Lower, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Lower)

  StringRef getArgument() const override { return "example-lower"; }
  StringRef getDescription() const override { return "Turn example.square into x * x"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect>();
  }
  void runOnOperation() override {
    getOperation()->walk([](SquareOp square) {
      ImplicitLocOpBuilder builder(square.getLoc(), square);
      square->replaceAllUsesWith(
          arith::MulIOp::create(builder, square.getOperand(), square.getOperand()));
      square.erase();
    });
  }
};

} // namespace

void example::registerDialect(DialectRegistry *registry) {
  registry->insert<ExampleDialect>();
  PassRegistration<Raise>();
  PassRegistration<Lower>();
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ExampleDialect", "1", example::registerDialect};
}
