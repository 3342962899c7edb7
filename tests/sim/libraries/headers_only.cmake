# A test: with HEDDLE_SIMULATOR_ONLY and a toolkit that has only headers, the build is configured,
# and none of its rules names nvcc or a library of NVIDIA's.

file(REMOVE_RECURSE "${SCRATCH}")
file(MAKE_DIRECTORY "${SCRATCH}/toolkit")
file(CREATE_LINK "${CUDA_HEADERS}" "${SCRATCH}/toolkit/include" SYMBOLIC)
execute_process(
  COMMAND "${CMAKE_COMMAND}" -S "${SOURCE}" -B "${SCRATCH}/build" -G "${GENERATOR}"
          "-DCMAKE_CXX_COMPILER=${COMPILER}" -DHEDDLE_SIMULATOR_ONLY=ON
          "-DHEDDLE_CUDA_INCLUDE_DIR=${SCRATCH}/toolkit/include"
          "-DCUDNN_INCLUDE_DIR=${CUDNN_HEADERS}"
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

file(GLOB_RECURSE rules "${SCRATCH}/build/*.ninja" "${SCRATCH}/build/*.make"
     "${SCRATCH}/build/link.txt" "${SCRATCH}/build/CMakeCache.txt")
set(text "")
foreach(rule IN LISTS rules)
  file(READ "${rule}" more)
  string(APPEND text "${more}")
endforeach()
if(NOT text MATCHES "lib/heddle/libcudart\\.so")
  message(FATAL_ERROR "The rules under ${SCRATCH}/build do not make the stand-ins.")
endif()

# The stand-ins, and the files that they are made from, have the names of the real libraries.
string(REGEX REPLACE "(lib/heddle|sim/abi|sim/abi/exports)/lib" "" text "${text}")
set(nvidia "(cu(da|blas|dnn|libos)|nv)")
string(REGEX MATCHALL "/lib${nvidia}[A-Za-z_]*\\.(so|a)| -l${nvidia}[a-z_]*|/nvcc" found "${text}")
if(found)
  list(REMOVE_DUPLICATES found)
  message(FATAL_ERROR "The build under ${SCRATCH}/build uses ${found}.")
endif()
file(REMOVE_RECURSE "${SCRATCH}")
