lockstep_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Shared)
lockstep_tablegen(cpu/Passes.td Passes.h.inc -gen-pass-decls -name Cpu)
lockstep_tablegen(hardware/TensorPasses.td TensorPasses.h.inc -gen-pass-decls -name Tensor)
lockstep_tablegen(hardware/tiles/TransformOps.td TransformOps.h.inc -gen-op-decls)
lockstep_tablegen(hardware/tiles/TransformOps.td TransformOps.cpp.inc -gen-op-defs)
lockstep_tablegen(hardware/StreamPasses.td StreamPasses.h.inc -gen-pass-decls -name Stream)

find_path(COIN_INCLUDE_DIR coin/CbcModel.hpp REQUIRED)
foreach(name Cbc OsiClp Osi Clp CoinUtils)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND coin_libraries ${${name}_LIBRARY})
endforeach()

lockstep_room(compiler . lockstep_ir ${coin_libraries})
