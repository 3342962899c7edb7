add_library(heddle_ptx INTERFACE)
