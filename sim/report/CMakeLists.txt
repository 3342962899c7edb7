heddle_sim_library(report USES protocol)

# The files of the HTML page are compiled in.
foreach(part html css js)
  file(READ page/page.${part} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.${part})
endforeach()
configure_file(page/page_files.hpp.in page_files.hpp @ONLY)
target_include_directories(heddle_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(heddle_report PRIVATE -O1)
