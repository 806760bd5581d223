cmake_minimum_required(VERSION 3.25)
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
add_subdirectory(bench)

enable_testing()
add_subdirectory(tests)
