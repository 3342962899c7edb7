# The pipeline example again, with Heddle built from its repository in place of an installed copy.
cmake_minimum_required(VERSION 3.22)
project(Fetched LANGUAGES CXX CUDA)
enable_testing()

set(HEDDLE_URL "" CACHE STRING "Heddle's git repository")
set(HEDDLE_COMMIT main CACHE STRING "Its branch, tag or commit")
include(FetchContent)
FetchContent_Declare(Heddle GIT_REPOSITORY "${HEDDLE_URL}" GIT_TAG "${HEDDLE_COMMIT}")
FetchContent_MakeAvailable(Heddle)

heddle_add_test(pipeline SOURCES ../pipeline/pipeline.cu ARGS --forget-to-wait EXPECT race)
heddle_add_test(descent SOURCES ../tensors/descent.cpp LIBRARIES Heddle::runtime OPTIONS --runs 20)

find_package(CUDAToolkit REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
heddle_add_test(allocator_test SOURCES ../allocator/allocator_test.cpp
                LIBRARIES Heddle::sim Heddle::annotate GTest::gtest_main rapidcheck CUDA::cudart)
