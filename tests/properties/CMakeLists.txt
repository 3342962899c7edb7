heddle_simulated_test(property_tests SOURCES generated_test.cpp LIBRARIES heddle_programs
                      OPTIONS --devices 2)
