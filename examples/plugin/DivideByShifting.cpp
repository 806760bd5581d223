// A pass plugin with a classic fault: a shift rounds down, and a division rounds towards zero.
// Define EXAMPLE_FIXED to correct it.
#include "Example.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

static void divideByShifting(arith::DivSIOp division) {
  Type type = division.getType();
  APInt divisor;
  if (!type.isInteger() || !matchPattern(division.getRhs(), m_ConstantInt(&divisor)) ||
      !divisor.isStrictlyPositive() || !divisor.isPowerOf2())
    return;
  ImplicitLocOpBuilder builder(division.getLoc(), division);
  auto constant = [&](int64_t value) { return arith::ConstantIntOp::create(builder, type, value); };

  Value dividend = division.getLhs();
#ifdef EXAMPLE_FIXED
  Value sign = arith::ShRSIOp::create(builder, dividend, constant(divisor.getBitWidth() - 1));
  Value bias = arith::AndIOp::create(builder, sign, constant(divisor.getSExtValue() - 1));
  dividend = arith::AddIOp::create(builder, dividend, bias);
#endif
  division->replaceAllUsesWith(
      arith::ShRSIOp::create(builder, dividend, constant(divisor.logBase2())));
  division.erase();
}

namespace {

struct DivideByShifting : PassWrapper<DivideByShifting, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DivideByShifting)

  StringRef getArgument() const override { return "example-divide-by-shifting"; }
  StringRef getDescription() const override { return "Divide by a power of two with a shift"; }
  void runOnOperation() override { getOperation()->walk(divideByShifting); }
};

} // namespace

void example::registerDivideByShifting() { PassRegistration<DivideByShifting>(); }

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "ExamplePasses", "1", example::registerDivideByShifting};
}
