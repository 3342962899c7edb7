add_library(heddle_annotate INTERFACE)
add_library(Heddle::annotate ALIAS heddle_annotate)
target_include_directories(heddle_annotate INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# The compiler wrappers look for the headers beside bin/, as in an installed tree.
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

# heddle_sim_library(NAME PATTERN...): a part of the simulator, which unit tests can link too.
# Its files are compiled ten at a time, which is several times faster, so their file-local names
# must differ.
function(heddle_sim_library name)
  heddle_glob(sources ${ARGN})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC fmt::fmt Heddle::annotate)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
endfunction()

heddle_sim_library(heddle_base base/*.cpp)
add_subdirectory(report)
heddle_sim_library(heddle_protocol protocol/*.cpp)
target_link_libraries(heddle_protocol PUBLIC heddle_report)

# The scheduler, the simulated host and the search, which call one another.
heddle_sim_library(heddle_core core/*.cpp host/*.cpp checks/host_*.cpp search/*.cpp)
target_link_libraries(heddle_core PUBLIC heddle_protocol Boost::fiber Boost::context)

add_subdirectory(ptx)
add_subdirectory(device)
add_subdirectory(libraries)
add_subdirectory(abi)
add_subdirectory(client)
add_subdirectory(cli)
