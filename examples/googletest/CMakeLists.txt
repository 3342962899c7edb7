cmake_minimum_required(VERSION 3.22)
project(GoogleTestSuite LANGUAGES CXX CUDA)
enable_testing()

find_package(Heddle 0.1 REQUIRED)
find_package(GTest REQUIRED)

# An ordinary suite, which includes nothing of Heddle's.
add_executable(counter_test counter_test.cu)
target_link_libraries(counter_test PRIVATE GTest::gtest_main)

# `heddle test` explores each test by itself.
heddle_add_test(counter_test OPTIONS --runs 100 --junit counter_test.xml)
heddle_add_test(counter_test NAME counter_test_without_its_lock EXPECT race
                ARGS --gtest_also_run_disabled_tests --gtest_filter=*Unlocked*)
# `heddle check` explores the whole binary as one program.
heddle_add_test(counter_test NAME counter_test_as_one_program COMMAND check OPTIONS --runs 50)
