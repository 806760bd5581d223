find_package(Catch2 2 REQUIRED)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(lockstep-unit ${unit_sources})
lockstep_configure(lockstep-unit)
target_link_libraries(lockstep-unit PRIVATE lockstep_golden Catch2::Catch2WithMain)
add_test(NAME unit COMMAND lockstep-unit)

# The command again, with passes that are wrong on purpose.
add_executable(lockstep-faulty faulty/Main.cpp faulty/WrongPasses.cpp)
lockstep_configure(lockstep-faulty)
target_link_libraries(lockstep-faulty PRIVATE lockstep_command)

# Built as its users would build it, with none of Lockstep's settings.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugin ${PROJECT_BINARY_DIR}/plugin)
add_custom_target(example DEPENDS example-opt ExamplePassesFixed)

add_test(NAME lit COMMAND ${LLVM_BIN_DIR}/lit -sv -Dbuild=${PROJECT_BINARY_DIR}
                          -Dllvm=${LLVM_BIN_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/lit)
# lit uses every core itself.
set_tests_properties(lit PROPERTIES RUN_SERIAL ON)

foreach(suite python hardware vitis cuda cpu devices)
  add_test(NAME ${suite}
           COMMAND ${LOCKSTEP_RUNNING_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT LOCKSTEP_BUILD=${PROJECT_BINARY_DIR})
endforeach()

# A path that is named has to run, so a missing tool or a refusal fails the test.
set(memref_paths interp,aarch64,armv7,cuda)
if(CMAKE_HOST_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  string(APPEND memref_paths ,x86)
endif()
set(all_paths ${memref_paths},rtl,hls)

function(lockstep_case_test name folder paths)
  add_test(NAME ${name} COMMAND lockstep check ${folder} --path ${paths} --every-pass ${ARGN})
endfunction()

foreach(kind integer float)
  file(GLOB programs CONFIGURE_DEPENDS cases/${kind}/*/program.mlir)
  foreach(program ${programs})
    cmake_path(GET program PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    # Hardware takes no memrefs.
    file(STRINGS ${program} memrefs REGEX "memref<")
    if(memrefs)
      lockstep_case_test(cases/${kind}/${name} ${folder} ${memref_paths})
    else()
      lockstep_case_test(cases/${kind}/${name} ${folder} ${all_paths})
    endif()
  endforeach()
endforeach()

lockstep_case_test(examples/digits ${PROJECT_SOURCE_DIR}/examples/digits ${all_paths})

# The same network with other weights and sizes, under a DSP budget.
function(lockstep_digits_variant seed batch channels filters classes dsp)
  set(name variants/digits-${seed})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_test(NAME ${name}-write
           COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/cases/digits_variant.py ${folder}
                   ${seed} ${batch} ${channels} ${filters} ${classes})
  lockstep_case_test(${name} ${folder} ${all_paths} --dsp ${dsp})
  set_tests_properties(${name}-write PROPERTIES FIXTURES_SETUP ${name})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED ${name})
endfunction()

lockstep_digits_variant(1 1 1 4 10 16)
lockstep_digits_variant(2 5 3 7 3 64)
lockstep_digits_variant(3 12 2 16 12 128)

add_test(NAME floats/cells COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/floats/check_cells.py)

# tests/python builds it against an installed copy. Here it is only for the linter to know its flags.
add_executable(check-case EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/library/CheckCase.cpp)
lockstep_configure(check-case)
target_link_libraries(check-case PRIVATE lockstep_golden)
