heddle_unit_test(device_tests SOURCES shadow_test.cpp LIBRARIES heddle_order)
