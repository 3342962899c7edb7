heddle_sim_library(order USES base)
