// The dataflow dialect. docs/dataflow.md specifies it.
#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "semantics/ir/dataflow/Dialect.h.inc"
#include "semantics/ir/dataflow/Enums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "semantics/ir/dataflow/Types.h.inc"

#define GET_OP_CLASSES
#include "semantics/ir/dataflow/Ops.h.inc"
