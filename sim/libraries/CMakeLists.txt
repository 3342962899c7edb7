heddle_sim_library(heddle_libraries *.cpp)
target_link_libraries(heddle_libraries PUBLIC heddle_device ${CMAKE_DL_LIBS})
target_include_directories(heddle_libraries SYSTEM PUBLIC "${CUDNN_INCLUDE_DIR}")
# At -O2, g++ 12 vectorises no loop whose length it does not know.
set_source_files_properties(products.cpp view.cpp convolution.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
