cmake_minimum_required(VERSION 3.22)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
endif()
# Machine code for Hopper, and PTX that other cards compile and the virtual device executes.
set(CMAKE_CUDA_ARCHITECTURES "90-real;80-virtual" CACHE STRING "GPU architectures")

project(Heddle VERSION 0.1.0 LANGUAGES C CXX CUDA ASM)

option(HEDDLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_WERROR "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Probes.cmake)

add_subdirectory(sim)
add_subdirectory(kernels)
add_subdirectory(runtime)
add_subdirectory(properties)

if(HEDDLE_TESTS)
  enable_testing()
  include(cmake/Testing.cmake)
  add_subdirectory(tests)
endif()
