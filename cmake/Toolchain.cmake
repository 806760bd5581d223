# Finds LLVM and MLIR 22 and sets the flags that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

foreach(kind include lib bin)
  string(TOUPPER ${kind} upper)
  execute_process(COMMAND ${LLVM_CONFIG} --${kind}dir OUTPUT_VARIABLE LLVM_${upper}_DIR
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(MLIR_LIBRARY MLIR PATHS ${LLVM_LIB_DIR} NO_DEFAULT_PATH REQUIRED)
find_library(LLVM_LIBRARY LLVM PATHS ${LLVM_LIB_DIR} NO_DEFAULT_PATH REQUIRED)
find_program(MLIR_TBLGEN mlir-tblgen PATHS ${LLVM_BIN_DIR} NO_DEFAULT_PATH REQUIRED)

find_program(CCACHE ccache)
if(CCACHE)
  # ccache only caches users of a precompiled header with this sloppiness. The other two settings
  # spare it from hashing that big header, and from preprocessing, for every file.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
      CCACHE_INODECACHE=1 CCACHE_DEPEND=1 ${CCACHE})
endif()

add_library(lockstep_settings INTERFACE)
target_include_directories(lockstep_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(lockstep_settings SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated
                           ${LLVM_INCLUDE_DIR})
# The interpreter's arithmetic must round where the program says and nowhere else.
target_compile_options(lockstep_settings INTERFACE -Wall -Wextra -Wno-unused-parameter
                       -Wno-missing-field-initializers -ffp-contract=off
                       "SHELL:-Xclang -fno-pch-timestamp")
target_compile_definitions(lockstep_settings INTERFACE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_link_options(lockstep_settings INTERFACE --ld-path=${LLVM_BIN_DIR}/ld.lld)
target_link_libraries(lockstep_settings INTERFACE ${MLIR_LIBRARY} ${LLVM_LIBRARY})

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/Precompiled.cpp CONTENT "")
add_library(lockstep_precompiled OBJECT ${PROJECT_BINARY_DIR}/generated/Precompiled.cpp)
target_link_libraries(lockstep_precompiled PRIVATE lockstep_settings)
target_precompile_headers(lockstep_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
