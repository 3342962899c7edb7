set(libraries CUDA::cudart CUDA::curand CUDA::cufft heddle_nccl)
heddle_test_program(nccl_curand_cufft_transcript PLAIN LIBRARIES ${libraries}
  SOURCES transcript.cpp nccl_transcript.cpp curand_transcript.cpp cufft_transcript.cpp)
heddle_test_program(nccl_curand_cufft_scenarios LIBRARIES ${libraries}
  SOURCES nccl_hazards.cpp nccl_results.cpp curand_cufft_hazards.cpp)
set(programs nccl_curand_cufft_transcript nccl_curand_cufft_scenarios)
foreach(program IN LISTS programs)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

heddle_unit_test(nccl_curand_cufft_test SOURCES nccl_curand_cufft_test.cpp
                 LIBRARIES heddle_test_support)
add_dependencies(nccl_curand_cufft_test ${programs})
