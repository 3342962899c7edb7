# Linked into checked programs in place of libtsan.
add_library(heddle_probes STATIC probes/probes.cpp)
target_compile_options(heddle_probes PRIVATE -fno-exceptions -mcx16 -fno-plt)
set_target_properties(heddle_probes PROPERTIES CXX_VISIBILITY_PRESET hidden
  OUTPUT_NAME heddle-probes ARCHIVE_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}/probes")

# The library that `heddle` preloads. load.cpp must be linked after everything with a constructor.
add_library(heddle_load STATIC load.cpp)
set_target_properties(heddle_load PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(heddle_load PRIVATE Heddle::annotate)
heddle_glob(sources *.cpp)
list(FILTER sources EXCLUDE REGEX "/(probes|load)\\.cpp$")
add_library(heddle_simulator SHARED ${sources})
set_target_properties(heddle_simulator PROPERTIES
  OUTPUT_NAME heddle-sim LIBRARY_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}" SKIP_BUILD_RPATH ON
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(heddle_simulator PRIVATE heddle_libraries heddle_device heddle_ptx heddle_worker
  heddle_search heddle_host heddle_core heddle_process heddle_protocol heddle_order heddle_base
  heddle_load)
target_link_options(heddle_simulator PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,initfirst,-z,now,-z,defs,-Bsymbolic,--as-needed,--undefined=heddle_load)
# Each folder is one translation unit.
set_target_properties(heddle_simulator PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()
# The compiler must not turn our malloc into a call of calloc, or our memcpy into itself.
set_source_files_properties(libc/heap.cpp libc/strings.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)

# heddle_stand_in(SONAME SOURCE): a library of that name, in which every function that SOURCE (the
# real library, or its header) has and the simulator lacks is refused by name.
add_custom_target(heddle_stand_ins)
macro(heddle_stand_in soname source)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${soname}")
  add_custom_command(OUTPUT "${HEDDLE_LIBRARY_DIR}/${soname}" BYPRODUCTS "${stem}.s" "${stem}.map"
    COMMAND "${CMAKE_COMMAND}" "-DSONAME=${soname}" "-DSOURCE=${source}" "-DSTEM=${stem}"
            "-DNM=${CMAKE_NM}" "-DSIMULATOR=$<TARGET_FILE:heddle_simulator>"
            -P "${PROJECT_SOURCE_DIR}/cmake/WriteStandIn.cmake"
    COMMAND "${CMAKE_C_COMPILER}" -shared -nostdlib "${stem}.s" "$<TARGET_FILE:heddle_simulator>"
            "-Wl,--version-script=${stem}.map,-soname,${soname},-z,now"
            -o "${HEDDLE_LIBRARY_DIR}/${soname}"
    DEPENDS heddle_simulator "${PROJECT_SOURCE_DIR}/cmake/WriteStandIn.cmake"
    COMMENT "Making the stand-in for ${soname}" VERBATIM)
  target_sources(heddle_stand_ins PRIVATE "${HEDDLE_LIBRARY_DIR}/${soname}")
  list(APPEND HEDDLE_STAND_INS ${soname})
endmacro()

foreach(soname libcudart.so.13 libcublas.so.13 libcublasLt.so.13 libcudnn.so.9)
  find_file(HEDDLE_REAL_${soname} ${soname} REQUIRED
    HINTS "${CUDAToolkit_LIBRARY_DIR}" PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  heddle_stand_in(${soname} "${HEDDLE_REAL_${soname}}")
endforeach()
find_file(HEDDLE_DRIVER_HEADER cuda.h HINTS ${CUDAToolkit_INCLUDE_DIRS} REQUIRED)
heddle_stand_in(libcuda.so.1 "${HEDDLE_DRIVER_HEADER}")
set(HEDDLE_STAND_INS ${HEDDLE_STAND_INS} PARENT_SCOPE)
