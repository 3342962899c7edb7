heddle_sim_library(base)
target_link_libraries(heddle_base PRIVATE Boost::boost)
