heddle_sim_library(host USES core)
