# The three shapes that tests take.

include(GoogleTest)

# CMake has no module for NCCL.
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS "${CUDAToolkit_LIBRARY_DIR}" REQUIRED)
add_library(heddle_nccl INTERFACE IMPORTED)
target_link_libraries(heddle_nccl INTERFACE "${NCCL_LIBRARY}" heddle_cuda_headers)

# heddle_unit_test(NAME SOURCES ... LIBRARIES ...): a GoogleTest binary that CTest starts directly.
function(heddle_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # Test bodies compile three times faster unoptimised; what they test stays optimised.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
endfunction()

# heddle_test_program(NAME SOURCES ... [LIBRARIES ...] [PLAIN]): a program for Heddle to check, at
# build/tests/programs/NAME. It has probes unless it is PLAIN.
function(heddle_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PLAIN" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} Heddle::annotate Threads::Threads)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/programs"
    CUDA_ARCHITECTURES "80-virtual")
  if(NOT arg_PLAIN)
    heddle_use_probes(${name})
  endif()
endfunction()

# heddle_simulated_test(NAME SOURCES ... LIBRARIES ... [OPTIONS ...]): a GoogleTest binary with
# probes, which CTest starts through `heddle test OPTIONS`.
function(heddle_simulated_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;OPTIONS")
  heddle_test_program(${name} SOURCES ${arg_SOURCES}
                      LIBRARIES ${arg_LIBRARIES} Heddle::sim GTest::gtest_main)
  add_test(NAME ${name} COMMAND "${PROJECT_BINARY_DIR}/bin/heddle" test --seed 1 --jobs 1
                                ${arg_OPTIONS} -- $<TARGET_FILE:${name}>)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()
