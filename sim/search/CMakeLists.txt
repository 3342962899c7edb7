heddle_sim_library(search USES core)
