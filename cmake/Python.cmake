# Finds the Python to build for: the one that is named, or else the one that ./dev sets up.

set(venv ${PROJECT_SOURCE_DIR}/build/venv)
if(DEFINED ENV{LOCKSTEP_VENV})
  set(venv $ENV{LOCKSTEP_VENV})
endif()
if(NOT Python_EXECUTABLE AND EXISTS ${venv}/bin/python)
  set(Python_EXECUTABLE ${venv}/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
# The one that loads the extension, in the importers and the tests.
set(LOCKSTEP_RUNNING_PYTHON ${Python_EXECUTABLE})

set(LOCKSTEP_PYTHON_DIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
    CACHE STRING "Where the Python packages are installed, below the prefix")
