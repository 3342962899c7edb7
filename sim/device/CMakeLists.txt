heddle_sim_library(device USES core ptx host)
target_link_libraries(heddle_device PUBLIC heddle_cuda_headers PRIVATE ${CMAKE_DL_LIBS})
