# A library, for the Python binding, and so that tests can build the same command around passes
# that are wrong on purpose.
find_package(CLI11 REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/lockstep[^/]*\\.cpp$")
add_library(lockstep_command STATIC ${sources})
lockstep_configure(lockstep_command)
target_link_libraries(lockstep_command PUBLIC lockstep_golden PRIVATE CLI11::CLI11)
set_source_files_properties(Python.cpp PROPERTIES COMPILE_DEFINITIONS
  "LOCKSTEP_BUILT_FOR=\"${LOCKSTEP_RUNNING_PYTHON}\";LOCKSTEP_PYTHON_DIR=\"${LOCKSTEP_PYTHON_DIR}\"")

foreach(command lockstep lockstep-opt)
  add_executable(${command} ${command}.cpp)
  lockstep_configure(${command})
  target_link_libraries(${command} PRIVATE lockstep_command)
endforeach()
