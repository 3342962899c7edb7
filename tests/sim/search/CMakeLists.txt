heddle_test_program(yardsticks SOURCES yardsticks.cpp)
target_compile_options(yardsticks PRIVATE -O1)

heddle_unit_test(search_test SOURCES search_test.cpp LIBRARIES heddle_test_support)
add_dependencies(search_test yardsticks)
