lockstep_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Shared)
lockstep_tablegen(cpu/Passes.td Passes.h.inc -gen-pass-decls -name Cpu)
lockstep_tablegen(cuda/Passes.td Passes.h.inc -gen-pass-decls -name Cuda)
lockstep_tablegen(intrinsics/Passes.td Passes.h.inc -gen-pass-decls -name Intrinsic)
lockstep_tablegen(intrinsics/TransformOps.td TransformOps.h.inc -gen-op-decls)
lockstep_tablegen(intrinsics/TransformOps.td TransformOps.cpp.inc -gen-op-defs)
lockstep_tablegen(schedules/Passes.td Passes.h.inc -gen-pass-decls -name Schedule)
lockstep_tablegen(schedules/TransformOps.td TransformOps.h.inc -gen-op-decls)
lockstep_tablegen(schedules/TransformOps.td TransformOps.cpp.inc -gen-op-defs)
lockstep_tablegen(hardware/TensorPasses.td TensorPasses.h.inc -gen-pass-decls -name Tensor)
lockstep_tablegen(hardware/tiles/TransformOps.td TransformOps.h.inc -gen-op-decls)
lockstep_tablegen(hardware/tiles/TransformOps.td TransformOps.cpp.inc -gen-op-defs)
lockstep_tablegen(hardware/StreamPasses.td StreamPasses.h.inc -gen-pass-decls -name Stream)

# What compiled programs may need at run time, as LLVM IR for each architecture.
set(runtime_folder ${PROJECT_BINARY_DIR}/cpu-runtime)
set(runtime_table ${PROJECT_BINARY_DIR}/generated/compiler/cpu/Runtime.inc)
file(MAKE_DIRECTORY ${runtime_folder})
foreach(triple x86_64-linux-gnu aarch64-linux-gnu armv7-linux-gnueabihf)
  foreach(name threads profile dlpack)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/cpu/runtime/${name}.c)
    list(APPEND runtime_modules ${runtime_folder}/${name}.${triple}.ll)
    add_custom_command(
      OUTPUT ${runtime_folder}/${name}.${triple}.ll
      COMMAND ${CMAKE_CXX_COMPILER} -xc -std=c11 --target=${triple} -ffreestanding -nostdlibinc -fPIC -Os
              -Wall -Wextra -Werror -S -emit-llvm ${source} -o ${runtime_folder}/${name}.${triple}.ll
      DEPENDS ${source})
  endforeach()
endforeach()
add_custom_command(
  OUTPUT ${runtime_table}
  COMMAND ${CMAKE_COMMAND} -DROOT=${runtime_folder} -DOUTPUT=${runtime_table}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
  DEPENDS ${runtime_modules})
add_custom_target(generate_runtime_table DEPENDS ${runtime_table})
add_dependencies(lockstep_generated generate_runtime_table)

find_path(COIN_INCLUDE_DIR coin/CbcModel.hpp REQUIRED)
foreach(name Cbc OsiClp Osi Clp CoinUtils)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND coin_libraries ${${name}_LIBRARY})
endforeach()

lockstep_room(compiler . lockstep_ir ${coin_libraries})
