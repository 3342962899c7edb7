# Not built by default. tools/bench_gpu.py runs it beside PyTorch.
heddle_test_program(runtime_bench PLAIN LIBRARIES Heddle::runtime
                    SOURCES runtime.cpp "${PROJECT_SOURCE_DIR}/properties/workloads/resnet.cpp")
set_target_properties(runtime_bench PROPERTIES EXCLUDE_FROM_ALL ON)

# What `./dev bench` measures. Only that command builds these.
heddle_test_program(threads_bench SOURCES threads.cpp)
heddle_test_program(generated_bench SOURCES generated.cpp LIBRARIES heddle_programs)
heddle_test_program(scaling_bench SOURCES scaling.cu)
heddle_test_program(resnet_bench LIBRARIES heddle_runtime_probed
  SOURCES resnet.cpp "${PROJECT_SOURCE_DIR}/properties/workloads/resnet.cpp")

set(programs threads_bench generated_bench scaling_bench resnet_bench)
set_target_properties(${programs} PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(simulator_benchmarks DEPENDS heddle ptx_speed ${programs})
