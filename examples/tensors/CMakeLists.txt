cmake_minimum_required(VERSION 3.22)
project(Tensors LANGUAGES CXX CUDA)
enable_testing()

find_package(Heddle 0.1 REQUIRED)

# For a GPU, and with probes for Heddle. Each gets the runtime that suits it.
add_executable(descent descent.cpp)
target_link_libraries(descent PRIVATE Heddle::runtime)
heddle_add_test(descent_checked SOURCES descent.cpp LIBRARIES Heddle::runtime OPTIONS --runs 20)
