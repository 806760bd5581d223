# Script: writes the files under ROOT as rows of a C++ table, to OUTPUT.
file(GLOB_RECURSE paths RELATIVE ${ROOT} ${ROOT}/*)
set(rows "")
foreach(path IN LISTS paths)
  file(READ ${ROOT}/${path} text)
  string(APPEND rows "{\"${path}\", R\"lockstep_file(${text})lockstep_file\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${rows}")
