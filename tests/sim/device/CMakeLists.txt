# These two need nothing else of the simulator, which heddle_device as a whole does.
set(device "${PROJECT_SOURCE_DIR}/sim/device")
heddle_unit_test(device_tests SOURCES shadow_test.cpp "${device}/byte_set.cpp" "${device}/history.cpp")
