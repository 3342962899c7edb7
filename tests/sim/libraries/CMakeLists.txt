foreach(program transcript lt_transcript layers_transcript workspaces)
  heddle_test_program(library_${program} SOURCES ${program}.cpp PLAIN
                      LIBRARIES CUDA::cudart CUDA::cublas CUDA::cublasLt heddle_cudnn)
  target_compile_options(library_${program} PRIVATE -O0)
endforeach()
heddle_test_program(library_scenarios SOURCES scenarios.cu arithmetic.cpp fused_scenarios.cpp
                    LIBRARIES CUDA::cudart CUDA::cublas CUDA::cublasLt heddle_cudnn)
target_compile_options(library_scenarios PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)

heddle_unit_test(libraries_test SOURCES libraries_test.cpp stand_ins_test.cpp
                 LIBRARIES heddle_test_support heddle_cli)
set_target_properties(libraries_test PROPERTIES UNITY_BUILD ON)
add_dependencies(libraries_test library_transcript library_lt_transcript library_layers_transcript
                 library_workspaces library_scenarios)

heddle_unit_test(library_model_test SOURCES model_test.cpp LIBRARIES heddle_libraries heddle_test_world)

# Each kept list of exports has every function of the installed library, if there is one.
find_package(Python3 REQUIRED)
heddle_read_stand_ins(sonames driver_sonames)
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_headers)
cmake_path(GET CUDNN_LIBRARY PARENT_PATH cudnn_folder)
foreach(soname IN LISTS sonames)
  if(soname IN_LIST driver_sonames)
    set(real "${cuda_headers}/cuda.h")
  else()
    find_library(HEDDLE_REAL_${soname} ${soname} HINTS "${CUDAToolkit_LIBRARY_DIR}" "${cudnn_folder}")
    set(real "${HEDDLE_REAL_${soname}}")
  endif()
  heddle_exports_of(${soname} exports)
  add_test(NAME kept_exports_cover_${soname} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND Python3::Interpreter tools/list_exports.py "${real}" "${exports}" --check)
  set_tests_properties(kept_exports_cover_${soname} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_test(NAME simulator_needs_only_headers
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
          "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/headers_only" "-DGENERATOR=${CMAKE_GENERATOR}"
          "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DCUDA_HEADERS=${cuda_headers}"
          "-DCUDNN_HEADERS=${CUDNN_INCLUDE_DIR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/headers_only.cmake")
