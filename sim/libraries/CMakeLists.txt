heddle_sim_library(libraries USES device)
target_link_libraries(heddle_libraries PRIVATE ${CMAKE_DL_LIBS})
# At -O2, g++ 12 vectorises no loop whose length it does not know.
set_source_files_properties(products.cpp view.cpp convolution.cpp fused_product.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
# NVIDIA's header for it defines many short macros.
set_source_files_properties(curand/sequence.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
