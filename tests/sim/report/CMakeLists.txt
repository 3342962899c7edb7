heddle_test_program(shown SOURCES shown.cpp LIBRARIES CUDA::cudart)
target_compile_options(shown PRIVATE -O0)

heddle_unit_test(report_test
  SOURCES merge_test.cpp memory_history_test.cpp culprits_test.cpp
          formats_test.cpp page_test.cpp campaign_test.cpp
  LIBRARIES heddle_test_support heddle_report)
set_target_properties(report_test PROPERTIES UNITY_BUILD ON)
add_dependencies(report_test shown checked_tests host_scenarios reduction_missing_barrier)
