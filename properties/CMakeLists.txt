heddle_glob(workloads workloads/*.cpp)
# The program must start on a machine that has only CUDA, so it takes fmt as headers.
add_executable(heddle-workloads ${workloads} "${PROJECT_SOURCE_DIR}/sim/base/units.cpp")
target_link_libraries(heddle-workloads PRIVATE heddle_runtime_probed fmt::fmt-header-only)
heddle_use_probes(heddle-workloads)
