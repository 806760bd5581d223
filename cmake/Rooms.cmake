# Helpers that declare a room's library and its generated code.

add_custom_target(lockstep_generated)

# lockstep_tablegen(FILE.td OUTPUT ARGS...) writes generated/<room path>/OUTPUT beside FILE.td's path.
function(lockstep_tablegen source output)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(result ${PROJECT_BINARY_DIR}/generated/${folder}/${output})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/${folder})
  add_custom_command(
    OUTPUT ${result}
    COMMAND ${MLIR_TBLGEN} ${ARGN} -I ${LLVM_INCLUDE_DIR} -I ${PROJECT_SOURCE_DIR} ${source}
            --write-if-changed -o ${result} -d ${result}.d
    DEPENDS ${source}
    DEPFILE ${result}.d)
  string(MAKE_C_IDENTIFIER "generate_${folder}_${output}" target)
  add_custom_target(${target} DEPENDS ${result})
  add_dependencies(lockstep_generated ${target})
endfunction()

# lockstep_embed(FOLDER OUTPUT) writes the files under FOLDER as rows of a table, to generated/OUTPUT.
function(lockstep_embed folder output)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  set(table ${PROJECT_BINARY_DIR}/generated/${output})
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake)
  add_custom_command(
    OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} -DROOT=${folder} -DOUTPUT=${table} -P ${script}
    DEPENDS ${files} ${script})
  string(MAKE_C_IDENTIFIER "generate_${output}" target)
  add_custom_target(${target} DEPENDS ${table})
  add_dependencies(lockstep_generated ${target})
endfunction()

# Gives TARGET the shared flags, the generated code and the precompiled header.
function(lockstep_configure target)
  target_link_libraries(${target} PUBLIC lockstep_settings)
  target_precompile_headers(${target} REUSE_FROM lockstep_precompiled)
  # A precompiled header built as position-independent code only suits users built the same way.
  target_compile_options(${target} PRIVATE -fPIC)
  add_dependencies(${target} lockstep_generated)
endfunction()

# lockstep_room(NAME FOLDER USES...) builds every source under FOLDER as the library lockstep_NAME.
function(lockstep_room name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(lockstep_${name} STATIC ${sources})
  lockstep_configure(lockstep_${name})
  target_link_libraries(lockstep_${name} PUBLIC ${ARGN})
endfunction()
