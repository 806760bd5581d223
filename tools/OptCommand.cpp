#include "tools/OptCommand.h"

#include "golden/Context.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace lockstep {

int runOptCommand(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerEverything(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Lockstep pass driver\n", registry));
}

} // namespace lockstep
