# With HEDDLE_SANITIZE: the fuzzers, and those tests of PTX, reports and the runtime that start no
# process. A preloaded simulator replaces malloc, so it cannot run under a sanitizer. The models'
# tests start none, and tools/sanitize.sh builds them as they are.
if(NOT HEDDLE_SANITIZE)
  return()
endif()

set(sim "${PROJECT_SOURCE_DIR}/sim")
heddle_unit_test(sanitized_test
  SOURCES ../sim/ptx/executor_test.cpp ../sim/ptx/footprint_test.cpp ../sim/ptx/module_test.cpp
          ../sim/ptx/bulk_copy_test.cpp ../sim/ptx/decode_test.cpp ../sim/ptx/memory_access_test.cpp
          ../sim/report/merge_test.cpp ../sim/report/memory_history_test.cpp ../sim/report/culprits_test.cpp
  LIBRARIES ptx_test_bench heddle_report)

heddle_unit_test(sanitized_runtime_test
  SOURCES ../runtime/io/readers_test.cpp ../runtime/io/inference_test.cpp LIBRARIES heddle_runtime)
target_compile_definitions(sanitized_runtime_test PRIVATE
  ANSWERS="${PROJECT_SOURCE_DIR}/tests/runtime/io/answers")

add_executable(fuzz_files fuzz_files.cpp "${sim}/cli/run/replay_file.cpp")
target_link_libraries(fuzz_files PRIVATE heddle_report -fsanitize=fuzzer)
add_executable(fuzz_ptx fuzz_ptx.cpp)
target_link_libraries(fuzz_ptx PRIVATE heddle_ptx -fsanitize=fuzzer)
