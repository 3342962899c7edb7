# heddle_sim_library(FOLDER [USES FOLDER...] [EXCEPT REGEX]): the static library heddle_FOLDER, made
# of every source under the current folder. USES names the other folders of sim/ that it calls;
# tools/check_arrows.py says which are allowed.
#
# Its files are compiled ten at a time, which is several times faster, so their file-local names
# must differ.
function(heddle_sim_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT" "USES")
  heddle_glob(sources *.cpp)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCEPT}")
  endif()
  list(TRANSFORM arg_USES PREPEND heddle_)
  add_library(heddle_${folder} STATIC ${sources})
  target_link_libraries(heddle_${folder} PUBLIC ${arg_USES} fmt::fmt Heddle::annotate)
  set_target_properties(heddle_${folder} PROPERTIES CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
  set_property(GLOBAL APPEND PROPERTY HEDDLE_SIM_LIBRARIES heddle_${folder})
endfunction()
