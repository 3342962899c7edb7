cmake_minimum_required(VERSION 3.22)
project(Allocator LANGUAGES CXX CUDA)
enable_testing()

find_package(Heddle 0.1 REQUIRED)
find_package(CUDAToolkit REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

heddle_add_test(allocator_test SOURCES allocator_test.cpp
                LIBRARIES Heddle::sim GTest::gtest_main rapidcheck CUDA::cudart)
