#include "golden/Context.h"

#include "compiler/Registration.h"
#include "golden/passes/Plugins.h"

namespace lockstep {

void registerEverything(mlir::DialectRegistry &registry) {
  registerDialects(registry);
  registerPasses();
}

std::unique_ptr<mlir::MLIRContext> createContext() {
  mlir::DialectRegistry registry;
  registerEverything(registry);
  addPluginDialects(registry);
  return std::make_unique<mlir::MLIRContext>(registry, mlir::MLIRContext::Threading::DISABLED);
}

llvm::Expected<std::unique_ptr<mlir::MLIRContext>> createContext(const Options &options) {
  if (llvm::Error error = loadPlugins(options))
    return error;
  std::unique_ptr<mlir::MLIRContext> context = createContext();
  context->allowUnregisteredDialects(!options.optTool.empty() || !options.log.empty() ||
                                     options.against);
  return context;
}

} // namespace lockstep
