# What the simulator needs too.
heddle_sim_library(heddle_report escape.cpp fold.cpp json.cpp places.cpp text.cpp)
target_link_libraries(heddle_report PUBLIC heddle_base nlohmann_json::nlohmann_json)

# What only the command needs. The files of the HTML page are compiled in.
foreach(part html css js)
  file(READ page/page.${part} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.${part})
endforeach()
configure_file(page/page_files.hpp.in page_files.hpp @ONLY)
heddle_sim_library(heddle_formats formats/*.cpp merge.cpp)
target_include_directories(heddle_formats PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(heddle_formats PUBLIC heddle_report)
target_compile_options(heddle_formats PRIVATE -O1)
