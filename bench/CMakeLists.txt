add_executable(lockstep-faults faults/Faults.cpp faults/Main.cpp faults/Networks.cpp faults/Passes.cpp)
lockstep_configure(lockstep-faults)
target_link_libraries(lockstep-faults PRIVATE lockstep_golden)

# The readers once more, instrumented. They take the place of the library's own.
file(GLOB readers ${PROJECT_SOURCE_DIR}/semantics/ir/arrays/*.cpp)
foreach(name semantics/ir/Board semantics/ir/Files semantics/ir/Json semantics/ir/Manifest
             semantics/ir/Nesting semantics/ir/Sizes semantics/ir/Tensor semantics/ir/TensorFile
             golden/batch/Journal golden/cases/CaseToml golden/cases/OldSyntax golden/passes/DumpLog)
  list(APPEND readers ${PROJECT_SOURCE_DIR}/${name}.cpp)
endforeach()
add_executable(lockstep-readers EXCLUDE_FROM_ALL readers/FuzzReaders.cpp ${readers})
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_compile_options(lockstep-readers PRIVATE ${sanitizers} -O1 -gline-tables-only)
target_link_options(lockstep-readers PRIVATE ${sanitizers})
target_precompile_headers(lockstep-readers PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
target_link_libraries(lockstep-readers PRIVATE lockstep_golden)
add_dependencies(lockstep-readers lockstep_generated)

# The linter takes each file once, with the usual flags.
set_target_properties(lockstep-readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_library(readers-linted OBJECT EXCLUDE_FROM_ALL readers/FuzzReaders.cpp)
lockstep_configure(readers-linted)
