set(scenarios threading.cpp ordering.cpp memory.cpp process.cpp openmp.cpp)
heddle_test_program(host_scenarios SOURCES ${scenarios})
heddle_test_program(plain_scenarios SOURCES threading.cpp PLAIN)
heddle_test_program(failing_destructor SOURCES destructor.cpp PLAIN)
foreach(program host_scenarios plain_scenarios)
  target_compile_options(${program} PRIVATE -O1)
endforeach()
target_compile_options(host_scenarios PRIVATE -fopenmp)
target_link_options(host_scenarios PRIVATE -fopenmp)

heddle_unit_test(host_test SOURCES host_test.cpp LIBRARIES heddle_test_support)
add_dependencies(host_test host_scenarios plain_scenarios failing_destructor)

heddle_unit_test(host_model_test SOURCES world_test.cpp locks_test.cpp waits_test.cpp heap_test.cpp
  LIBRARIES heddle_test_world)
