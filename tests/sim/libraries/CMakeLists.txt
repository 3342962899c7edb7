foreach(program transcript workspaces)
  heddle_test_program(library_${program} SOURCES ${program}.cpp PLAIN
                      LIBRARIES CUDA::cudart CUDA::cublas heddle_cudnn)
  target_compile_options(library_${program} PRIVATE -O0)
endforeach()
heddle_test_program(library_scenarios SOURCES scenarios.cu arithmetic.cpp
                    LIBRARIES CUDA::cudart CUDA::cublas heddle_cudnn)
target_compile_options(library_scenarios PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)

heddle_unit_test(libraries_test SOURCES libraries_test.cpp LIBRARIES heddle_test_support)
add_dependencies(libraries_test library_transcript library_workspaces library_scenarios)
