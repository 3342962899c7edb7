heddle_test_program(undefined_scenarios SOURCES scenarios.cpp)
heddle_test_program(undefined_plain_scenarios SOURCES scenarios.cpp PLAIN)
heddle_test_program(undefined_device_scenarios SOURCES device_scenarios.cu)
foreach(program undefined_scenarios undefined_plain_scenarios)
  target_compile_options(${program} PRIVATE -O1 -Wno-maybe-uninitialized)
endforeach()

heddle_unit_test(undefined_test SOURCES undefined_test.cpp LIBRARIES heddle_test_support)
add_dependencies(undefined_test undefined_scenarios undefined_plain_scenarios
                 undefined_device_scenarios)
