# What find_package(Heddle) reads. docs/install.md lists the targets and functions.
#
# Each dependency is needed only by the target that links it, so none is required here.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(Heddle_FOUND FALSE)
  set(Heddle_NOT_FOUND_MESSAGE "Heddle needs CMake 3.22 or later.")
  return()
endif()

find_package(Threads QUIET)
find_package(CUDAToolkit 13 QUIET)
include("${CMAKE_CURRENT_LIST_DIR}/Cudnn.cmake")
if(NOT TARGET GTest::gtest)
  find_package(GTest QUIET)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/HeddleTargets.cmake")
if(HEDDLE_SCRIPTS AND TARGET Heddle::runtime)  # Under `heddle cmake` every target has probes.
  set_property(TARGET Heddle::runtime PROPERTY INTERFACE_LINK_LIBRARIES Heddle::heddle_runtime_probed)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/HeddleFunctions.cmake")
