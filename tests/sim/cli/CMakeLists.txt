heddle_test_program(checked_tests SOURCES checked_tests.cpp LIBRARIES Heddle::sim)
target_compile_options(checked_tests PRIVATE -O0)
heddle_test_program(misleading_tests SOURCES misleading_tests.cpp LIBRARIES GTest::gtest)
target_compile_options(misleading_tests PRIVATE -O0)
heddle_test_program(flawed SOURCES flawed.cpp LIBRARIES CUDA::cudart)
target_compile_options(flawed PRIVATE -O0)
heddle_test_program(sized SOURCES sized.cpp LIBRARIES CUDA::cudart)
heddle_test_program(reader SOURCES reader.c)

heddle_unit_test(cli_test
  SOURCES usage_test.cpp replay_test.cpp test_command_test.cpp compilers_test.cpp
          suppressions_test.cpp fit_test.cpp values_test.cpp
  LIBRARIES heddle_test_support heddle_cli)
set_target_properties(cli_test PROPERTIES UNITY_BUILD ON)
target_compile_definitions(cli_test PRIVATE "HEDDLE_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
add_dependencies(cli_test checked_tests misleading_tests flawed sized reader host_scenarios)

heddle_unit_test(options_test SOURCES options_test.cpp LIBRARIES heddle_cli)
