# All the examples as one project. Each folder is also a project of its own, to copy and start from.
cmake_minimum_required(VERSION 3.22)
project(HeddleExamples LANGUAGES CXX CUDA)
enable_testing()

add_subdirectory(tutorial)
add_subdirectory(pipeline)
add_subdirectory(allocator)
add_subdirectory(googletest)
add_subdirectory(tensors)
