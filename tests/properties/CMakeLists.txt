heddle_simulated_test(property_tests SOURCES generated_test.cpp LIBRARIES heddle_programs
                      OPTIONS --devices 2)

heddle_unit_test(workload_tests SOURCES workloads_test.cpp LIBRARIES heddle_test_support)
add_dependencies(workload_tests heddle-workloads)
