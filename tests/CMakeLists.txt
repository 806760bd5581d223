find_package(Catch2 2 REQUIRED)
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(lockstep-unit ${unit_sources})
lockstep_configure(lockstep-unit)
target_link_libraries(lockstep-unit PRIVATE lockstep_golden Catch2::Catch2WithMain)
add_test(NAME unit COMMAND lockstep-unit)

add_test(NAME lit COMMAND ${LLVM_BIN_DIR}/lit -sv -Dbuild=${PROJECT_BINARY_DIR}
                          -Dllvm=${LLVM_BIN_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/lit)
