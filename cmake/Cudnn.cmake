# The target heddle_cudnn, for this tree and for the installed package: CMake has no module for
# cuDNN. NVIDIA's wheels have only the versioned name of the library.

find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS "${CUDAToolkit_LIBRARY_DIR}")
if(CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY AND NOT TARGET heddle_cudnn)
  add_library(heddle_cudnn INTERFACE IMPORTED)
  target_include_directories(heddle_cudnn INTERFACE "${CUDNN_INCLUDE_DIR}")
  target_link_libraries(heddle_cudnn INTERFACE "${CUDNN_LIBRARY}")
endif()
