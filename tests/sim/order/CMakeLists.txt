heddle_unit_test(order_test SOURCES histories_test.cpp clocks_test.cpp byte_set_test.cpp
                 LIBRARIES heddle_order)
target_compile_options(order_test PRIVATE -O1)  # The reference model is slow.

heddle_unit_test(host_detector_test SOURCES host_detector_test.cpp LIBRARIES heddle_host)
