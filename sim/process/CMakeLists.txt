heddle_sim_library(process USES base)
target_link_libraries(heddle_process PRIVATE Boost::fiber Boost::context PkgConfig::dw)
