# Language levels, warnings and output folders for everything in this tree.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_STANDARD 17)  # CMake knows nvcc's C++20 only from 3.25.2, and Debian 12 has 3.25.1.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Assertions stay on, and line tables are kept, in the optimised build.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CUDA_FLAGS_RELEASE "-O2 -Xcompiler=-g1")

if(NOT PROJECT_IS_TOP_LEVEL)
  # A project that fetches Heddle gets a fast simulator in its own debug build too.
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  foreach(language C CXX CUDA)
    string(APPEND CMAKE_${language}_FLAGS " ${CMAKE_${language}_FLAGS_RELEASE}")
    set(CMAKE_${language}_FLAGS_${type} "")
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES ${HEDDLE_ARCHITECTURES})
endif()

# `heddle` finds its libraries at ../lib/heddle, in the build tree as in an installed one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(HEDDLE_LIBRARY_DIR "${PROJECT_BINARY_DIR}/lib/heddle")

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(HEDDLE_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()
# g++ 12 warns falsely inside std::string concatenation (GCC bug 105651).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()

if(HEDDLE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -fsanitize=address,undefined,fuzzer-no-link")
endif()

include_directories("${PROJECT_SOURCE_DIR}")

# heddle_glob(VARIABLE PATTERN...): a new file joins the build by being there.
function(heddle_glob variable)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()
