# Makes the packages importable from python/ in the build folder.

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
