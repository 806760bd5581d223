# What `cmake --install` copies: the commands, the C++ library with its package, and the Python
# packages. A wheel holds the last alone.

include(CMakePackageConfigHelpers)

# One shared library, so that its users need not know what it is built from.
add_library(lockstep_library SHARED)
foreach(room ir interp compiler sim golden command)
  target_sources(lockstep_library PRIVATE $<TARGET_OBJECTS:lockstep_${room}>)
endforeach()
target_link_libraries(lockstep_library PRIVATE lockstep_command)
target_link_options(lockstep_library PRIVATE LINKER:-Bsymbolic-functions)
target_compile_features(lockstep_library INTERFACE cxx_std_20)
target_include_directories(lockstep_library SYSTEM INTERFACE $<INSTALL_INTERFACE:include/lockstep>
                           ${LLVM_INCLUDE_DIR})
target_link_libraries(lockstep_library INTERFACE ${MLIR_LIBRARY} ${LLVM_LIBRARY})
set_target_properties(lockstep_library PROPERTIES OUTPUT_NAME lockstep EXPORT_NAME lockstep
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(binaries lockstep lockstep-opt lockstep_library)
install(TARGETS lockstep lockstep-opt DESTINATION bin)
install(TARGETS lockstep_library EXPORT Lockstep DESTINATION lib)
install(DIRECTORY compiler golden semantics sim tools ${PROJECT_BINARY_DIR}/generated/
        DESTINATION include/lockstep FILES_MATCHING PATTERN *.h PATTERN *.h.inc)
install(EXPORT Lockstep NAMESPACE Lockstep:: FILE LockstepConfig.cmake
        DESTINATION lib/cmake/Lockstep)
write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/LockstepConfigVersion.cmake DESTINATION lib/cmake/Lockstep)
install(FILES LICENSE DESTINATION share/doc/lockstep)

function(lockstep_install_python folder)
  install(DIRECTORY python/_lockstep python/lockstep python/streamtensor DESTINATION ${folder}
          ${ARGN} PATTERN __pycache__ EXCLUDE)
  install(TARGETS lockstep-python DESTINATION ${folder}/_lockstep ${ARGN})
endfunction()

if(TARGET lockstep-python)
  list(APPEND binaries lockstep-python)
  lockstep_install_python(${LOCKSTEP_PYTHON_DIR})
  lockstep_install_python(. COMPONENT wheel EXCLUDE_FROM_ALL)
endif()

# They go on finding the same MLIR and OpenBLAS.
set_target_properties(${binaries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_custom_target(lockstep_installed DEPENDS ${binaries})
