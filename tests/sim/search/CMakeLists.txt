heddle_test_program(yardsticks SOURCES yardsticks.cpp)
target_compile_options(yardsticks PRIVATE -O1)

heddle_unit_test(search_test SOURCES search_test.cpp LIBRARIES heddle_test_support)
add_dependencies(search_test yardsticks)

heddle_unit_test(strategies_test SOURCES strategies_test.cpp shrinker_test.cpp
                 LIBRARIES heddle_search heddle_test_world)
set_target_properties(strategies_test PROPERTIES UNITY_BUILD ON)
