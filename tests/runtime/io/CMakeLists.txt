heddle_simulated_test(answers_test SOURCES answers_test.cpp LIBRARIES heddle_runtime_probed)
target_compile_definitions(answers_test PRIVATE ANSWERS="${CMAKE_CURRENT_SOURCE_DIR}/answers")
target_compile_options(answers_test PRIVATE -O0)

# The readers need no GPU, and probes do nothing outside the simulator.
heddle_unit_test(io_test SOURCES readers_test.cpp inference_test.cpp model_test.cpp
                 LIBRARIES heddle_runtime_probed heddle_test_support)
target_compile_definitions(io_test PRIVATE ANSWERS="${CMAKE_CURRENT_SOURCE_DIR}/answers")
set_target_properties(io_test PROPERTIES UNITY_BUILD ON)
add_dependencies(io_test heddle-workloads)
