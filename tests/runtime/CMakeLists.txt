# The kernels' tests go through arrays, so they share this binary.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../kernels/*.cpp)
heddle_simulated_test(runtime_tests SOURCES ${sources} LIBRARIES heddle_runtime_probed
                      OPTIONS --devices 2 --runs 1)
target_compile_options(runtime_tests PRIVATE -O0)
target_link_options(runtime_tests PRIVATE LINKER:--wrap=cudaEventCreateWithFlags)
set_target_properties(runtime_tests PROPERTIES UNITY_BUILD ON)

add_subdirectory(io)
