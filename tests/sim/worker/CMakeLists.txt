add_library(thread_local_plugin MODULE plugin.c)
heddle_test_program(worker_scenarios SOURCES scenarios.cpp LIBRARIES ${CMAKE_DL_LIBS})
target_compile_options(worker_scenarios PRIVATE -O0)
target_compile_definitions(worker_scenarios PRIVATE
  "PLUGIN=\"$<TARGET_FILE:thread_local_plugin>\"")
add_dependencies(worker_scenarios thread_local_plugin)

heddle_unit_test(worker_test SOURCES worker_test.cpp LIBRARIES heddle_test_support)
add_dependencies(worker_test worker_scenarios)
