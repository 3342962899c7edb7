heddle_sim_library(protocol USES base)
target_link_libraries(heddle_protocol PUBLIC nlohmann_json::nlohmann_json)
