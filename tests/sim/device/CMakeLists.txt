heddle_unit_test(device_tests SOURCES streams_test.cpp graphs_test.cpp
                 LIBRARIES heddle_device heddle_test_world)
