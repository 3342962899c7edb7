# A toolkit need not have a libcuda.so to link with, so the simulator's library stands in for it.
heddle_test_program(driver_scenarios SOURCES driver.cpp virtual_memory.cpp per_thread.cpp labels.cpp
                    LIBRARIES heddle_cuda_headers heddle_simulator ${CMAKE_DL_LIBS})
target_compile_options(driver_scenarios PRIVATE -O0)
set_target_properties(driver_scenarios PROPERTIES BUILD_RPATH "$ORIGIN/plugins")

add_library(driver_plugin MODULE plugin.cu)
heddle_use_probes(driver_plugin)
set_target_properties(driver_plugin PROPERTIES CUDA_ARCHITECTURES 80-virtual
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/programs/plugins")

add_library(without_probes OBJECT without_probes.cu)
set_target_properties(without_probes PROPERTIES CUDA_ARCHITECTURES 80-virtual)
foreach(name generated_code generated_code_unoptimized)
  heddle_test_program(${name} SOURCES generated_code.cu LIBRARIES without_probes)
  target_link_options(${name} PRIVATE -s)
endforeach()
target_compile_definitions(generated_code_unoptimized PRIVATE UNOPTIMIZED)

# Two builds in which the stack does not lead straight to a kernel's host function.
add_library(launched_library SHARED launched_library.cu)
heddle_use_probes(launched_library)
set_target_properties(launched_library PROPERTIES CUDA_ARCHITECTURES 80-virtual)
heddle_test_program(launches_without_pie SOURCES launches_from_threads.cu LIBRARIES launched_library)
set_target_properties(launches_without_pie PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(launches_without_pie PRIVATE -Xcompiler=-fno-pie)
target_link_options(launches_without_pie PRIVATE -no-pie)
heddle_test_program(launches_without_unwind_tables
                    SOURCES launches_from_threads.cu launched_library.cu)
target_compile_options(launches_without_unwind_tables PRIVATE
  -Xcompiler=-fno-exceptions,-fno-asynchronous-unwind-tables)
foreach(target launched_library launches_without_pie launches_without_unwind_tables)
  target_compile_options(${target} PRIVATE -Xcompiler=-O0 -device-entity-has-hidden-visibility=false)
endforeach()

heddle_unit_test(driver_test SOURCES driver_test.cpp LIBRARIES heddle_test_support heddle_cli)
target_compile_definitions(driver_test PRIVATE
  "HEDDLE_STATIC_RUNTIME=\"$<TARGET_FILE:CUDA::cudart_static>\"")
add_dependencies(driver_test driver_scenarios driver_plugin generated_code
                 generated_code_unoptimized launches_without_pie launches_without_unwind_tables)
