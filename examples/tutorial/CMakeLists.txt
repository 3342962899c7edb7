cmake_minimum_required(VERSION 3.22)
project(Tutorial LANGUAGES CXX CUDA)
enable_testing()

find_package(Heddle 0.1 REQUIRED)

# Remove `EXPECT race` once you have fixed the bug.
heddle_add_test(upload SOURCES upload.cu EXPECT race)
