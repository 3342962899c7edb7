# Linked into checked programs in place of libtsan.
add_library(heddle_probes STATIC probes/probes.cpp probes/atomic_probes.cpp probes/index_probes.cpp)
# The hooks need the tail calls of -O2, to see the stack pointer of the program itself.
target_compile_options(heddle_probes PRIVATE -O2 -fno-exceptions -mcx16 -fno-plt)
set_target_properties(heddle_probes PROPERTIES CXX_VISIBILITY_PRESET hidden
  OUTPUT_NAME heddle-probes ARCHIVE_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}/probes")

# The exported functions. Each folder of them is one translation unit.
heddle_sim_library(abi USES host libraries worker EXCEPT "/(probes|atomic_probes|index_probes|last_constructor)\\.cpp$")
set_target_properties(heddle_abi PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources heddle_abi SOURCES)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()
# The compiler must not turn our malloc into a call of calloc, or our memcpy into itself.
set_source_files_properties(libc/heap.cpp libc/strings.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)

add_library(heddle_last_constructor OBJECT last_constructor.cpp)
set_target_properties(heddle_last_constructor PROPERTIES CXX_VISIBILITY_PRESET hidden)

# The library that `heddle` preloads: this folder and all that come before it. Constructors run in
# the order of linking, and the one that builds the World must be the last. So every object is named
# ahead of that one, and none is left for the linker to take from an archive afterwards.
get_property(objects GLOBAL PROPERTY HEDDLE_SIM_LIBRARIES)
list(APPEND objects heddle_last_constructor)
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(heddle_simulator SHARED ${objects})
target_link_libraries(heddle_simulator PRIVATE heddle_abi)
target_link_options(heddle_simulator PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  LINKER:-z,initfirst,-z,now,-z,defs,-Bsymbolic,--as-needed)
set_target_properties(heddle_simulator PROPERTIES LINKER_LANGUAGE CXX
  OUTPUT_NAME heddle-sim LIBRARY_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}" SKIP_BUILD_RPATH ON
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

include("${PROJECT_SOURCE_DIR}/cmake/StandIns.cmake")
heddle_add_stand_ins()
