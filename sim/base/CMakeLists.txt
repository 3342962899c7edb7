heddle_sim_library(base)
