# Everything that Heddle builds on. `./dev build` installs what is missing.

find_package(CUDAToolkit 13 REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost REQUIRED COMPONENTS fiber context)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)

# The toolkit's types and prototypes, with no library behind them.
add_library(heddle_cuda_headers INTERFACE)
target_include_directories(heddle_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# CMake has no module for cuDNN. NVIDIA's wheels have only the versioned name of the library.
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9 HINTS "${CUDAToolkit_LIBRARY_DIR}" REQUIRED)
add_library(heddle_cudnn INTERFACE)
target_include_directories(heddle_cudnn SYSTEM INTERFACE "${CUDNN_INCLUDE_DIR}")
target_link_libraries(heddle_cudnn INTERFACE "${CUDNN_LIBRARY}")
