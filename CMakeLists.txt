cmake_minimum_required(VERSION 3.25)

include(cmake/Requirements.cmake)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Toolchain.cmake)
include(cmake/Rooms.cmake)
include(cmake/Python.cmake)

add_subdirectory(semantics)
add_subdirectory(compiler)
add_subdirectory(sim)
add_subdirectory(golden)
add_subdirectory(tools)
add_subdirectory(python)
include(cmake/Install.cmake)

option(LOCKSTEP_TESTS "Build the tests and benchmarks" ON)
if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
