# Builds the extension, and makes the packages importable from python/ in the build folder.

set(staged ${PROJECT_BINARY_DIR}/python)

# Links, so that an edit needs no build. They are relative, so that the checkout can move.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     */*.py */*.pyi */py.typed */*/__init__.py)
file(GLOB entries ${staged}/*/*)
foreach(entry IN LISTS entries)
  if(IS_SYMLINK ${entry})
    file(REMOVE ${entry})
  endif()
endforeach()
foreach(source IN LISTS sources)
  string(REGEX MATCH "^([^/]+)/[^/]+" entry ${source})
  set(package ${staged}/${CMAKE_MATCH_1})
  file(MAKE_DIRECTORY ${package})
  file(REAL_PATH ${package} package)
  file(REAL_PATH ${entry} original)
  file(RELATIVE_PATH original ${package} ${original})
  file(CREATE_LINK ${original} ${staged}/${entry} SYMBOLIC)
endforeach()

if(Python_Development.Module_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3.1 CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  set(remedy "The Python packages need Python's headers (apt-get install python3-dev) and nanobind")
  if(SKBUILD)
    message(FATAL_ERROR ${remedy})
  endif()
  message(STATUS "${remedy}, so only the commands are built. ./dev build installs both.")
  return()
endif()

# nanobind sets flags of its own, which the precompiled header does not suit.
add_library(lockstep_sessions STATIC native/Sessions.cpp)
lockstep_configure(lockstep_sessions)
target_link_libraries(lockstep_sessions PUBLIC lockstep_golden)

# A sanitizer's report needs the symbols.
if(LOCKSTEP_SANITIZE)
  set(symbols NOSTRIP)
endif()
nanobind_add_module(lockstep-python NB_SUPPRESS_WARNINGS ${symbols} native/Binding.cpp)
target_link_libraries(lockstep-python PRIVATE lockstep_sessions lockstep_command)
# Calls within the library are then as direct as they are in the command.
target_link_options(lockstep-python PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(lockstep-python PROPERTIES OUTPUT_NAME native
                      LIBRARY_OUTPUT_DIRECTORY ${staged}/_lockstep)
