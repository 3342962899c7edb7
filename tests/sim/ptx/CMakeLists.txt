# The tests drive the executor directly, on PTX that nvcc makes from kernels/.
set(device_code "${CMAKE_CURRENT_BINARY_DIR}/device_code")
file(MAKE_DIRECTORY "${device_code}")
set(outputs)

function(compile_device_code output source)
  add_custom_command(OUTPUT "${device_code}/${output}" DEPENDS kernels/${source}
    COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++20 -w ${ARGN} -o "${device_code}/${output}"
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}" VERBATIM)
  set(outputs ${outputs} "${device_code}/${output}" PARENT_SCOPE)
endfunction()

foreach(name language findings pointers)
  compile_device_code(${name}.optimized.ptx ${name}.cu -ptx -arch=sm_80 -lineinfo)
  compile_device_code(${name}.debug.ptx ${name}.cu -ptx -arch=sm_80 -G)
endforeach()
compile_device_code(findings.newest.ptx findings.cu -ptx -arch=sm_120 -lineinfo)
foreach(name memory_model operands)
  compile_device_code(${name}.optimized.ptx ${name}.cu -ptx -arch=sm_90 -lineinfo)
  compile_device_code(${name}.debug.ptx ${name}.cu -ptx -arch=sm_90 -G)
  compile_device_code(${name}.newest.ptx ${name}.cu -ptx -arch=sm_120 -lineinfo)
endforeach()
compile_device_code(tensor_cores.optimized.ptx tensor_cores.cu -ptx -arch=sm_90a -lineinfo)
compile_device_code(tensor_cores.debug.ptx tensor_cores.cu -ptx -arch=sm_90a -G)
compile_device_code(zstd.fatbin pointers.cu -fatbin -arch=compute_80)
compile_device_code(lz4.fatbin pointers.cu -fatbin -arch=compute_80 --compress-mode=speed)
compile_device_code(plain.fatbin pointers.cu -fatbin -arch=compute_120 --no-compress)
compile_device_code(no_ptx.fatbin pointers.cu -fatbin -gencode arch=compute_80,code=sm_80)
add_custom_target(ptx_device_code DEPENDS ${outputs})

add_library(ptx_test_bench STATIC bench.cpp)
target_link_libraries(ptx_test_bench PUBLIC heddle_ptx)
target_compile_definitions(ptx_test_bench PRIVATE DEVICE_CODE="${device_code}")
add_dependencies(ptx_test_bench ptx_device_code)

heddle_glob(sources *_test.cpp)
heddle_unit_test(ptx_test SOURCES ${sources} LIBRARIES ptx_test_bench)

add_library(ptx_test_operations STATIC operations.cpp operation_cases.cpp matrix_cases.cpp
            matrix_inputs.cpp)
target_compile_options(ptx_test_operations PRIVATE -O1)
target_link_libraries(ptx_test PRIVATE ptx_test_operations)
target_compile_definitions(ptx_test PRIVATE CUDA_HEADERS="${CUDAToolkit_TARGET_DIR}/include/"
                           TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

add_executable(ptx_record_answers record_answers.cpp)
target_link_libraries(ptx_record_answers PRIVATE ptx_test_operations CUDA::cudart)
set_target_properties(ptx_record_answers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

heddle_test_program(ptx_libraries SOURCES programs/libraries.cu PLAIN)
target_compile_options(ptx_libraries PRIVATE -Xcompiler=-O0)
heddle_test_program(ptx_hopper SOURCES programs/newer.cu PLAIN)
set_target_properties(ptx_hopper PROPERTIES CUDA_ARCHITECTURES 90-virtual)
target_compile_options(ptx_hopper PRIVATE -Xcompiler=-O0 --default-stream=per-thread)
heddle_test_program(ptx_debug SOURCES programs/newer.cu PLAIN)
set_target_properties(ptx_debug PROPERTIES CUDA_ARCHITECTURES 120-virtual)
target_compile_options(ptx_debug PRIVATE -Xcompiler=-O0 -G)
heddle_test_program(ptx_separate SOURCES programs/separate_main.cu programs/separate_functions.cu PLAIN)
set_target_properties(ptx_separate PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
heddle_test_program(ptx_speed SOURCES programs/speed.cu PLAIN)
target_compile_options(ptx_speed PRIVATE -Xcompiler=-fno-tree-vectorize)
target_link_libraries(ptx_test PRIVATE heddle_test_support)
add_dependencies(ptx_test ptx_libraries ptx_hopper ptx_debug ptx_separate ptx_speed)

add_test(NAME ptx_test_without_avx2 COMMAND ptx_test --gtest_filter=Operations.*:*/optimized)
set_tests_properties(ptx_test_without_avx2 PROPERTIES ENVIRONMENT HEDDLE_NO_AVX2=1)
set_target_properties(ptx_test ptx_test_operations PROPERTIES UNITY_BUILD ON)
