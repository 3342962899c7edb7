# `partly_probed` has probes, but for one object file and one shared library.
add_library(unprobed_object OBJECT unprobed_object.c)
add_library(unprobed_library SHARED unprobed_library.c)
heddle_test_program(partly_probed SOURCES partly_probed.c LIBRARIES unprobed_object unprobed_library)
heddle_test_program(overlooked SOURCES overlooked.cu LIBRARIES CUDA::cudart)
heddle_test_program(overlooked_tests SOURCES overlooked_tests.cpp LIBRARIES Heddle::sim CUDA::cudart)
target_compile_options(overlooked_tests PRIVATE -O0)
heddle_test_program(surrounded SOURCES surrounded.c)

heddle_unit_test(command_test
  SOURCES unseen_test.cpp outputs_test.cpp surroundings_test.cpp doctor_test.cpp
  LIBRARIES heddle_test_support heddle_report)
set_target_properties(command_test PROPERTIES UNITY_BUILD ON)
add_dependencies(command_test partly_probed overlooked overlooked_tests surrounded)
