# Everything that Heddle builds on. `./dev build` installs what is missing.

find_package(Threads REQUIRED)
find_package(Boost REQUIRED COMPONENTS fiber context)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
if(NOT TARGET GTest::gtest)  # A project that fetches Heddle may have its own.
  find_package(GTest REQUIRED)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT HEDDLE_SIMULATOR_ONLY)
  find_package(rapidcheck REQUIRED)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)

if(NOT HEDDLE_SIMULATOR_ONLY)
  find_package(CUDAToolkit 13 REQUIRED)
  include(cmake/Cudnn.cmake)
  if(NOT TARGET heddle_cudnn)
    message(FATAL_ERROR "cuDNN 9 was not found. Set CUDNN_INCLUDE_DIR and CUDNN_LIBRARY.")
  endif()
endif()
include(cmake/CudaHeaders.cmake)
