# Builds Lockstep's own code with the address and undefined-behaviour sanitizers. It has to be
# included once Python is found. ./dev sanitize sets the options that they run with.

# MLIR and LLVM are not instrumented, and their type information is not all there.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function)
target_compile_options(lockstep_settings INTERFACE ${sanitizers} -O1 -gline-tables-only)
target_link_options(lockstep_settings INTERFACE ${sanitizers})

# The extension loads only into a Python that has the runtime, and preloading that would reach every
# compiler and simulator. So this is a second environment, with the same packages.
set(home ${PROJECT_BINARY_DIR}/venv)
file(CONFIGURE OUTPUT ${home}/main.cpp CONTENT [[
#include <Python.h>
int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }
]])
file(COPY_FILE ${venv}/pyvenv.cfg ${home}/pyvenv.cfg)
file(CREATE_LINK ${venv}/lib ${home}/lib SYMBOLIC)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module Development.Embed)
add_executable(sanitized-python ${home}/main.cpp)
target_link_libraries(sanitized-python PRIVATE Python::Python)
target_link_options(sanitized-python PRIVATE ${sanitizers})
set_target_properties(sanitized-python PROPERTIES OUTPUT_NAME python
                      RUNTIME_OUTPUT_DIRECTORY ${home}/bin)
set(LOCKSTEP_RUNNING_PYTHON ${home}/bin/python)
