heddle_test_program(cluster_scenarios SOURCES barrier_waits.cu clusters.cu tensor_copies.cu PLAIN)
set_target_properties(cluster_scenarios PROPERTIES CUDA_ARCHITECTURES 90a-virtual)
target_compile_options(cluster_scenarios PRIVATE -Xcompiler=-O0)

heddle_unit_test(clusters_test SOURCES clusters_test.cpp LIBRARIES heddle_test_support)
add_dependencies(clusters_test cluster_scenarios)
