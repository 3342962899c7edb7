foreach(program transcript workspaces)
  heddle_test_program(library_${program} SOURCES ${program}.cpp PLAIN
                      LIBRARIES CUDA::cudart CUDA::cublas heddle_cudnn)
  target_compile_options(library_${program} PRIVATE -O0)
endforeach()
