find_library(NVJITLINK_LIBRARY nvJitLink HINTS "${CUDAToolkit_LIBRARY_DIR}" REQUIRED)

heddle_test_program(run_time_compilers SOURCES run_time_compilers.cpp
                    LIBRARIES CUDA::cudart CUDA::nvrtc "${NVJITLINK_LIBRARY}")
target_compile_options(run_time_compilers PRIVATE -O0)

heddle_unit_test(toolkits_test SOURCES toolkits_test.cpp loading_test.cpp compilers_test.cpp
                 LIBRARIES heddle_test_support)
set_target_properties(toolkits_test PROPERTIES UNITY_BUILD ON)
target_compile_definitions(toolkits_test PRIVATE "HEDDLE_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
add_dependencies(toolkits_test run_time_compilers)
