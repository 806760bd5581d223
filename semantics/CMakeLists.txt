lockstep_tablegen(ir/dataflow/Ops.td Dialect.h.inc -gen-dialect-decls -dialect=dataflow)
lockstep_tablegen(ir/dataflow/Ops.td Dialect.cpp.inc -gen-dialect-defs -dialect=dataflow)
lockstep_tablegen(ir/dataflow/Ops.td Enums.h.inc -gen-enum-decls)
lockstep_tablegen(ir/dataflow/Ops.td Enums.cpp.inc -gen-enum-defs)
lockstep_tablegen(ir/dataflow/Ops.td Types.h.inc -gen-typedef-decls -typedefs-dialect=dataflow)
lockstep_tablegen(ir/dataflow/Ops.td Types.cpp.inc -gen-typedef-defs -typedefs-dialect=dataflow)
lockstep_tablegen(ir/dataflow/Ops.td Ops.h.inc -gen-op-decls)
lockstep_tablegen(ir/dataflow/Ops.td Ops.cpp.inc -gen-op-defs)
lockstep_tablegen(ir/dataflow/FunctionOps.td FunctionOps.h.inc -gen-op-decls)
lockstep_tablegen(ir/dataflow/FunctionOps.td FunctionOps.cpp.inc -gen-op-defs)

# hw/ is data. It is built into the library so that the command works from any folder.
lockstep_embed(${PROJECT_SOURCE_DIR}/hw semantics/ir/HardwareFiles.inc)

find_package(tomlplusplus REQUIRED)
lockstep_room(ir ir tomlplusplus::tomlplusplus)
lockstep_room(interp interp lockstep_ir)
