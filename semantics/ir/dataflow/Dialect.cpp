#include "semantics/ir/dataflow/Functions.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "semantics/ir/dataflow/Dialect.cpp.inc"
#include "semantics/ir/dataflow/Enums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "semantics/ir/dataflow/Types.cpp.inc"

#define GET_OP_CLASSES
#include "semantics/ir/dataflow/Ops.cpp.inc"

#define GET_OP_CLASSES
#include "semantics/ir/dataflow/FunctionOps.cpp.inc"

namespace lockstep::dataflow {

void DataflowDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "semantics/ir/dataflow/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "semantics/ir/dataflow/Ops.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "semantics/ir/dataflow/FunctionOps.cpp.inc"
      >();
}

} // namespace lockstep::dataflow
