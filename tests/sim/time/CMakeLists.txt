heddle_test_program(time_scenarios SOURCES scenarios.cpp)
target_compile_options(time_scenarios PRIVATE -O1)

heddle_unit_test(time_test SOURCES time_test.cpp LIBRARIES heddle_test_support)
add_dependencies(time_test time_scenarios)
