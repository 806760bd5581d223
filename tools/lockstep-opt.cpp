// mlir-opt with Lockstep's dialects and passes.
#include "golden/Context.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  lockstep::registerEverything(registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Lockstep pass driver\n", registry));
}
