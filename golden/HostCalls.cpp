#include "golden/HostCalls.h"

using namespace mlir;

namespace lockstep {

ValueRange callHost(ImplicitLocOpBuilder &builder, ValueRange operands, TypeRange results,
                    HostFunction function, InterpreterOptions &options) {
  builder.getContext()->loadDialect<func::FuncDialect>();
  std::string name = "lockstep.host." + std::to_string(options.hostFunctions.size());
  options.hostFunctions[name] = std::move(function);
  auto module = builder.getBlock()->getParentOp()->getParentOfType<ModuleOp>();
  OpBuilder declarations = OpBuilder::atBlockEnd(module.getBody());
  auto callee = func::FuncOp::create(declarations, builder.getLoc(), name,
                                     builder.getFunctionType(operands, results));
  callee.setPrivate();
  return func::CallOp::create(builder, callee, operands).getResults();
}

} // namespace lockstep
