#include "golden/Context.h"

#include "compiler/Registration.h"

namespace lockstep {

void registerEverything(mlir::DialectRegistry &registry) {
  registerDialects(registry);
  registerPasses();
}

std::unique_ptr<mlir::MLIRContext> createContext() {
  mlir::DialectRegistry registry;
  registerEverything(registry);
  return std::make_unique<mlir::MLIRContext>(registry, mlir::MLIRContext::Threading::DISABLED);
}

} // namespace lockstep
