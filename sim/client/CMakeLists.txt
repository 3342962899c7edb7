# Heddle::sim goes to machines with a GPU and little else, so it has its own copy of what it needs.
heddle_sim_library(client USES report TARGET heddle_sim
  COPIES ../base/units.cpp ../protocol/json.cpp ../report/escape.cpp ../report/json.cpp
         ../report/places.cpp ../report/text.cpp ../report/unseen.cpp)
add_library(Heddle::sim ALIAS heddle_sim)
get_target_property(sources heddle_sim SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP heddle)  # `doctor` knows it by name.
target_compile_features(heddle_sim PUBLIC cxx_std_20)
target_link_libraries(heddle_sim PUBLIC GTest::gtest PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(heddle_sim PROPERTIES UNITY_BUILD_MODE GROUP OUTPUT_NAME heddle-check
  ARCHIVE_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}/probes")  # Where `heddle c++` finds it.
add_dependencies(heddle_sim heddle)
