add_executable(lockstep-faults faults/Faults.cpp faults/Main.cpp faults/Networks.cpp faults/Passes.cpp)
lockstep_configure(lockstep-faults)
target_link_libraries(lockstep-faults PRIVATE lockstep_golden)
