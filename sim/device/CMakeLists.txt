heddle_sim_library(heddle_device *.cpp ../checks/device_*.cpp)
target_link_libraries(heddle_device PUBLIC heddle_base heddle_ptx heddle_cuda_headers)
