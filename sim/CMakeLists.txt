add_library(heddle_annotate INTERFACE)
add_library(Heddle::annotate ALIAS heddle_annotate)
target_include_directories(heddle_annotate INTERFACE include)

# heddle_sim_library(NAME PATTERN...): a part of the simulator, which unit tests can link too.
function(heddle_sim_library name)
  heddle_glob(sources ${ARGN})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC fmt::fmt Heddle::annotate)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

heddle_sim_library(heddle_base base/*.cpp)

add_subdirectory(ptx)
add_subdirectory(device)
add_subdirectory(abi)
