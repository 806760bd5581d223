# Chooses the compiler, and names all that is missing at once, before anything else can fail.

set(missing "")
macro(lockstep_require package kind)
  unset(found)
  cmake_language(CALL find_${kind} found ${ARGN} NO_CACHE)
  if(NOT found)
    list(APPEND missing ${package})
  endif()
endmacro()

# The flags are clang's, and pip would pass on the compiler that built Python.
if(NOT CMAKE_CXX_COMPILER AND (SKBUILD OR NOT DEFINED ENV{CXX}))
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
if(CMAKE_CXX_COMPILER STREQUAL "clang++-22")
  lockstep_require(clang-22 program clang++-22)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_program(LLVM_CONFIG llvm-config-22)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(in_llvm PATHS ${llvm}/bin ${llvm}/include NO_DEFAULT_PATH)
  lockstep_require(llvm-22-dev file llvm/IR/Module.h ${in_llvm})
  lockstep_require(libmlir-22-dev file mlir/IR/Operation.h ${in_llvm})
  lockstep_require(mlir-22-tools program mlir-tblgen ${in_llvm})
  lockstep_require(lld-22 program ld.lld ${in_llvm})
else()
  list(APPEND missing llvm-22-dev libmlir-22-dev mlir-22-tools lld-22)
endif()

set(in_system PATHS /usr /usr/local PATH_SUFFIXES include
    include/x86_64-linux-gnu/openblas-serial include/aarch64-linux-gnu/openblas-serial)
lockstep_require(libcli11-dev file CLI/CLI.hpp ${in_system})
lockstep_require(libtomlplusplus-dev file toml++/toml.h ${in_system})
lockstep_require(coinor-libcbc-dev file coin/CbcModel.hpp ${in_system})
lockstep_require(coinor-libclp-dev file coin/OsiClpSolverInterface.hpp ${in_system})
lockstep_require(libopenblas-serial-dev file cblas.h ${in_system})

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Lockstep cannot be built until this has run, on Debian 12:\n"
                      "  apt-get install ${missing}\n")
endif()
