add_executable(lockstep-opt lockstep-opt.cpp)
lockstep_configure(lockstep-opt)
target_link_libraries(lockstep-opt PRIVATE lockstep_golden)

# A library, so that tests can build the same command around passes that are wrong on purpose.
find_package(CLI11 REQUIRED)
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_library(lockstep_command STATIC CommandLine.cpp Flags.cpp Request.cpp Supervisor.cpp ${commands})
lockstep_configure(lockstep_command)
target_link_libraries(lockstep_command PUBLIC lockstep_golden PRIVATE CLI11::CLI11)

add_executable(lockstep lockstep.cpp)
lockstep_configure(lockstep)
target_link_libraries(lockstep PRIVATE lockstep_command)
