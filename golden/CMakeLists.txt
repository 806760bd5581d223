# Debian's serial build comes first: the others start their threads in every process that loads them.
find_library(OPENBLAS_LIBRARY openblas HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-serial REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR cblas.h HINTS /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-serial REQUIRED)

lockstep_embed(${CMAKE_CURRENT_SOURCE_DIR}/assets golden/Assets.inc)
lockstep_room(golden . lockstep_interp lockstep_compiler lockstep_sim ${OPENBLAS_LIBRARY})
set_source_files_properties(rounding/Contractions.cpp PROPERTIES INCLUDE_DIRECTORIES ${OPENBLAS_INCLUDE_DIR})
