# Built once for every flavour of the runtime: launchers share no host state, so they need no probes.
heddle_glob(sources *.cu)
add_library(heddle_kernels STATIC ${sources})
add_library(Heddle::kernels ALIAS heddle_kernels)
target_compile_options(heddle_kernels PRIVATE -lineinfo)
target_include_directories(heddle_kernels PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_link_libraries(heddle_kernels PUBLIC CUDA::cudart)
