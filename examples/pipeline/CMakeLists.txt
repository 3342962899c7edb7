cmake_minimum_required(VERSION 3.22)
project(Pipeline LANGUAGES CXX CUDA)
enable_testing()

find_package(Heddle 0.1 REQUIRED)

heddle_add_test(pipeline SOURCES pipeline.cu OPTIONS --runs 200)
heddle_add_test(pipeline NAME pipeline_without_its_wait ARGS --forget-to-wait EXPECT race)
