add_library(heddle_annotate INTERFACE)
add_library(Heddle::annotate ALIAS heddle_annotate)
target_include_directories(heddle_annotate INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# The compiler wrappers look for the headers beside bin/, as in an installed tree.
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

include("${PROJECT_SOURCE_DIR}/cmake/SimLibrary.cmake")

# Each folder is one library, and uses only those that come before it.
foreach(folder base order protocol process core search host ptx device libraries worker abi
               report client cli)
  add_subdirectory(${folder})
endforeach()
