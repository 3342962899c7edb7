# Builds a CMake project for checking. `heddle cmake` passes this as CMAKE_TOOLCHAIN_FILE.
#
# The project keeps the compilers that it would have had, each behind a script in the build folder
# that starts Heddle's wrapper. A script is one word, as CMake and nvcc need, and it remembers the
# real compiler. HEDDLE_CHAINED_TOOLCHAIN names a toolchain file to load first.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES HEDDLE_CHAINED_TOOLCHAIN HEDDLE_SCRIPTS)
if(HEDDLE_CHAINED_TOOLCHAIN)
  include("${HEDDLE_CHAINED_TOOLCHAIN}")
endif()
set(HEDDLE_SCRIPTS "${CMAKE_BINARY_DIR}/CMakeFiles/heddle" CACHE INTERNAL "")

# The real compiler is the one in VARIABLE, in the environment's ENVIRONMENT, or of the last run.
# The script is heddle-NAME, and it runs heddle-WRAPPER with that compiler in SETTING.
function(heddle_wrap_compiler variable environment name wrapper setting)
  set(script "${HEDDLE_SCRIPTS}/heddle-${name}")
  set(${variable} "${script}" PARENT_SCOPE)
  get_property(is_trial GLOBAL PROPERTY IN_TRY_COMPILE)
  if(is_trial)
    return()
  endif()

  set(real "${${variable}}")
  if((NOT real OR real STREQUAL script) AND DEFINED HEDDLE_REAL_${environment})
    set(real "${HEDDLE_REAL_${environment}}")
  elseif(NOT real OR real STREQUAL script)
    set(real "$ENV{${environment}}")
    if(NOT EXISTS "${real}")
      separate_arguments(real UNIX_COMMAND "${real}")
    endif()
  endif()
  set(HEDDLE_REAL_${environment} "${real}" CACHE INTERNAL "")
  set(${variable} "${script}" CACHE FILEPATH "A script that starts Heddle's wrapper" FORCE)

  get_filename_component(heddle "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../bin/heddle-${wrapper}" ABSOLUTE)
  list(FILTER real EXCLUDE REGEX "(^|/)s?ccache$")  # That is a launcher, and no compiler.
  list(POP_FRONT real compiler)
  set(text "#!/bin/sh\nexec")
  if(compiler)
    string(REPLACE "'" "'\\''" compiler "${compiler}")
    set(text "#!/bin/sh\n${setting}='${compiler}' exec")
  endif()
  foreach(word "${heddle}" ${real})
    string(REPLACE "'" "'\\''" word "${word}")
    string(APPEND text " '${word}'")
  endforeach()
  string(APPEND text " \"$@\"\n")

  # Compiler caches go by the script's time, so it is written only when it changes.
  set(old "")
  if(EXISTS "${script}")
    file(READ "${script}" old)
  endif()
  if(NOT old STREQUAL text)
    file(WRITE "${script}" "${text}")
    file(CHMOD "${script}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
         WORLD_READ WORLD_EXECUTE)
  endif()
endfunction()

heddle_wrap_compiler(CMAKE_C_COMPILER CC cc cc HEDDLE_CC)
heddle_wrap_compiler(CMAKE_CXX_COMPILER CXX c++ c++ HEDDLE_CXX)
heddle_wrap_compiler(CMAKE_CUDA_COMPILER CUDACXX nvcc nvcc HEDDLE_NVCC)
# CMake links CUDA targets with this one, and not with nvcc.
heddle_wrap_compiler(CMAKE_CUDA_HOST_COMPILER CUDAHOSTCXX host-c++ c++ HEDDLE_CXX)

function(heddle_require_wrappers)
  foreach(variable CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CUDA_COMPILER)
    if(NOT "${${variable}}" MATCHES "/heddle-")
      message(FATAL_ERROR "The project sets ${variable} after project(), and so would be built "
                          "without Heddle's probes. Set it before project(), or with -D.")
    endif()
  endforeach()
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL heddle_require_wrappers)

# CMake would prefer this to the variable.
unset(ENV{CUDAHOSTCXX})
# For the old FindCUDA module.
set(ENV{CUDA_NVCC_EXECUTABLE} "${CMAKE_CUDA_COMPILER}")
# What `native` means where CMake finds no GPU: the virtual device.
if(NOT CMAKE_CUDA_ARCHITECTURES_NATIVE)
  set(CMAKE_CUDA_ARCHITECTURES_NATIVE 90-real)
endif()
