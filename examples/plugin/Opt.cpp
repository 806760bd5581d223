// mlir-opt with the example's dialect and passes built in.
#include "Example.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  example::registerDialect(&registry);
  example::registerDivideByShifting();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "The example's passes\n", registry));
}
