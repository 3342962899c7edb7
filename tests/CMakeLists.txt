# The tests mirror the tree. Every folder here, or under sim/, with a CMakeLists.txt is built.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt sim/*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
