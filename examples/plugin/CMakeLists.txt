# An out-of-tree MLIR project. It needs MLIR 22 and nothing of Lockstep.
cmake_minimum_required(VERSION 3.25)
project(Example LANGUAGES CXX)

find_program(LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm OUTPUT_STRIP_TRAILING_WHITESPACE)

set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_library(example-mlir INTERFACE)
target_compile_features(example-mlir INTERFACE cxx_std_17)
target_include_directories(example-mlir SYSTEM INTERFACE ${llvm}/include)
target_link_libraries(example-mlir INTERFACE ${llvm}/lib/libMLIR.so ${llvm}/lib/libLLVM.so)

add_library(ExamplePasses SHARED DivideByShifting.cpp)
add_library(ExamplePassesFixed SHARED DivideByShifting.cpp)
target_compile_definitions(ExamplePassesFixed PRIVATE EXAMPLE_FIXED)
add_library(ExampleDialect SHARED Dialect.cpp)
foreach(plugin ExamplePasses ExamplePassesFixed ExampleDialect)
  target_link_libraries(${plugin} PUBLIC example-mlir)
endforeach()

add_executable(example-opt Opt.cpp)
target_link_libraries(example-opt PRIVATE ExamplePasses ExampleDialect)
