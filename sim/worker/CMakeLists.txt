heddle_sim_library(worker USES search host)
