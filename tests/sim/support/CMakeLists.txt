add_library(heddle_test_world STATIC test_world.cpp)
target_link_libraries(heddle_test_world PUBLIC heddle_host)
target_compile_options(heddle_test_world PRIVATE -O0)
