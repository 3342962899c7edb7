set(scenarios threading.cpp ordering.cpp memory.cpp process.cpp)
heddle_test_program(host_scenarios SOURCES ${scenarios})
heddle_test_program(plain_scenarios SOURCES threading.cpp PLAIN)
foreach(program host_scenarios plain_scenarios)
  target_compile_options(${program} PRIVATE -O1)
endforeach()

heddle_unit_test(host_test SOURCES host_test.cpp LIBRARIES heddle_test_support)
add_dependencies(host_test host_scenarios plain_scenarios)
