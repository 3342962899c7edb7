# Without probes, so that its steps do not depend on the compiler.
heddle_test_program(recorded SOURCES recorded.c LIBRARIES CUDA::cudart PLAIN)

heddle_unit_test(compatibility_test SOURCES compatibility_test.cpp
  LIBRARIES heddle_test_support heddle_cli)
add_dependencies(compatibility_test recorded)

heddle_glob(programs releases/*.cpp)
heddle_simulated_test(released_headers SOURCES ${programs} LIBRARIES heddle_runtime_probed rapidcheck)
target_compile_options(released_headers PRIVATE -O0)
