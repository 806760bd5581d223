add_executable(lockstep-opt lockstep-opt.cpp)
lockstep_configure(lockstep-opt)
target_link_libraries(lockstep-opt PRIVATE lockstep_golden)
