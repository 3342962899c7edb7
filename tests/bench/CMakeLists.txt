# Not built by default. tools/bench_gpu.py runs it beside PyTorch.
heddle_test_program(runtime_bench PLAIN LIBRARIES Heddle::runtime
                    SOURCES runtime.cpp "${PROJECT_SOURCE_DIR}/properties/workloads/resnet.cpp")
set_target_properties(runtime_bench PROPERTIES EXCLUDE_FROM_ALL ON)
