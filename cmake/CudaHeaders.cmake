# The target heddle_cuda_headers: NVIDIA's types and prototypes, with no library behind them. That
# is all that sim/ needs of NVIDIA's.

if(HEDDLE_SIMULATOR_ONLY)
  find_path(HEDDLE_CUDA_INCLUDE_DIR cuda.h
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME PATHS /usr/local/cuda
    PATH_SUFFIXES include DOC "The folder of CUDA 13's headers, with those of cuBLAS")
  if(NOT EXISTS "${HEDDLE_CUDA_INCLUDE_DIR}/cuda.h")
    message(FATAL_ERROR "cuda.h was not found. Set HEDDLE_CUDA_INCLUDE_DIR to CUDA 13's headers.")
  endif()
  file(STRINGS "${HEDDLE_CUDA_INCLUDE_DIR}/cuda.h" version REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" version "${version}")
  if(NOT version GREATER_EQUAL 13000)
    message(FATAL_ERROR "${HEDDLE_CUDA_INCLUDE_DIR}/cuda.h is older than CUDA 13. "
                        "Set HEDDLE_CUDA_INCLUDE_DIR to CUDA 13's headers.")
  endif()
  set(cuda_folders "${HEDDLE_CUDA_INCLUDE_DIR}")
else()
  set(cuda_folders ${CUDAToolkit_INCLUDE_DIRS})
endif()

find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${cuda_folders})
if(NOT CUDNN_INCLUDE_DIR)
  message(FATAL_ERROR "cudnn.h was not found. Set CUDNN_INCLUDE_DIR to cuDNN 9's headers.")
endif()

# The folders of sim/ that need one of these headers are left out without it.
set(HEDDLE_LEFT_OUT "")
foreach(library nccl curand cufft)
  string(TOUPPER ${library}_INCLUDE_DIR folder)
  find_path(${folder} ${library}.h HINTS ${cuda_folders})
  if(${folder})
    list(APPEND cuda_folders "${${folder}}")
  else()
    message(WARNING "${library}.h was not found, so Heddle will refuse that library. Set ${folder}.")
    list(APPEND HEDDLE_LEFT_OUT ${library})
  endif()
endforeach()

add_library(heddle_cuda_headers INTERFACE)
target_include_directories(heddle_cuda_headers SYSTEM INTERFACE ${cuda_folders} "${CUDNN_INCLUDE_DIR}")
