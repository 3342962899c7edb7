# heddle_sim_library(FOLDER [USES FOLDER...] [EXCEPT REGEX] [TARGET NAME] [COPIES FILE...])
#
# The static library heddle_FOLDER, or NAME, made of every source under the current folder whose
# path does not match REGEX. USES names the other folders of sim/ that it calls;
# tools/check_arrows.py says which are allowed. A library that must stand alone lists under COPIES
# the sources of those folders that it needs: it compiles them itself, and links none of the folders.
#
# The files are compiled ten at a time, which is several times faster, so their file-local names
# must differ.
function(heddle_sim_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT;TARGET" "USES;COPIES")
  set(target heddle_${folder})
  if(arg_TARGET)
    set(target ${arg_TARGET})
  endif()
  heddle_glob(sources *.cpp)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCEPT}")
  endif()
  foreach(library IN LISTS HEDDLE_LEFT_OUT)
    list(FILTER sources EXCLUDE REGEX "/sim/[a-z]+/${library}/")
  endforeach()
  add_library(${target} STATIC ${sources} ${arg_COPIES})
  target_link_libraries(${target} PUBLIC Heddle::annotate)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
  if(arg_COPIES)
    target_compile_definitions(${target} PRIVATE FMT_HEADER_ONLY)
  else()
    list(TRANSFORM arg_USES PREPEND heddle_)
    target_link_libraries(${target} PUBLIC ${arg_USES} fmt::fmt)
    set_target_properties(${target} PROPERTIES
      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  endif()
  set_property(GLOBAL APPEND PROPERTY HEDDLE_SIM_LIBRARIES ${target})
endfunction()

# Adds the target check_links to the default build. It links every object of each library into a
# program, with only what that library declares, so a call into any other folder is an undefined
# symbol. The programs are never run.
function(heddle_check_links)
  file(CONFIGURE OUTPUT link_checks/main.cpp CONTENT "int main() {}\n")
  add_library(link_check_main OBJECT "${CMAKE_CURRENT_BINARY_DIR}/link_checks/main.cpp")
  set_target_properties(link_check_main PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_custom_target(check_links)
  get_property(libraries GLOBAL PROPERTY HEDDLE_SIM_LIBRARIES)
  foreach(library IN LISTS libraries)
    add_executable(${library}_alone $<TARGET_OBJECTS:${library}>)
    target_link_libraries(${library}_alone PRIVATE link_check_main ${library})
    target_link_options(${library}_alone PRIVATE -s)
    set_target_properties(${library}_alone PROPERTIES LINKER_LANGUAGE CXX
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/link_checks")
    add_dependencies(check_links ${library}_alone)
  endforeach()
endfunction()
