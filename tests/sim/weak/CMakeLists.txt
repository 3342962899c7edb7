heddle_unit_test(weak_model_test SOURCES weak_memory_test.cpp litmus_test.cpp rc11.cpp
                 LIBRARIES heddle_search heddle_test_world)
set_target_properties(weak_model_test PROPERTIES UNITY_BUILD ON)

heddle_test_program(weak_scenarios SOURCES scenarios.cpp)
target_compile_options(weak_scenarios PRIVATE -O1)

heddle_unit_test(weak_test SOURCES weak_test.cpp LIBRARIES heddle_test_support)
add_dependencies(weak_test weak_scenarios)
