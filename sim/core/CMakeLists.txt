heddle_sim_library(core USES order protocol process)
