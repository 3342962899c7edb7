heddle_glob(sources *.cpp)

# One translation unit for each folder: most of a file's compile time goes to standard headers.
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()

function(heddle_runtime_library name)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC Heddle::kernels Heddle::annotate Threads::Threads
                                PRIVATE CUDA::cublas heddle_cudnn)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# The library for users.
heddle_runtime_library(heddle_runtime)

# The same sources with probes, and with the switches of base/defects.hpp.
heddle_runtime_library(heddle_runtime_probed)
target_compile_definitions(heddle_runtime_probed PUBLIC HEDDLE_DEFECTS)
heddle_use_probes(heddle_runtime_probed)

# Not built by default. It gives each file an entry in compile_commands.json.
heddle_runtime_library(heddle_runtime_by_file)
target_compile_definitions(heddle_runtime_by_file PUBLIC HEDDLE_DEFECTS)
set_target_properties(heddle_runtime_by_file PROPERTIES UNITY_BUILD OFF EXCLUDE_FROM_ALL ON)
