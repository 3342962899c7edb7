heddle_glob(workloads workloads/*.cpp)
# The program must start on a machine that has only CUDA, so it takes fmt as headers.
add_executable(heddle-workloads ${workloads} "${PROJECT_SOURCE_DIR}/sim/base/units.cpp")
target_link_libraries(heddle-workloads PRIVATE heddle_runtime_probed fmt::fmt-header-only)
heddle_use_probes(heddle-workloads)

heddle_glob(programs programs/*.cpp)
add_library(heddle_programs STATIC programs/pusher.cpp programs/properties.cpp)
target_link_libraries(heddle_programs PUBLIC heddle_runtime_probed heddle_program_model)
heddle_use_probes(heddle_programs)

# What runs between executions has no probes, whose shadow state would grow every checkpoint. It is
# linked last, so that an inline function that both libraries have is the probed one.
add_library(heddle_program_model STATIC
  programs/generator.cpp programs/model.cpp programs/program.cpp)
target_link_libraries(heddle_program_model PUBLIC heddle_cuda_headers rapidcheck)

set_target_properties(heddle-workloads heddle_programs heddle_program_model PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)

# Not built by default. It gives each file an entry in compile_commands.json.
add_library(heddle_properties_by_file OBJECT EXCLUDE_FROM_ALL ${workloads} ${programs})
target_link_libraries(heddle_properties_by_file PRIVATE heddle_runtime_by_file)
