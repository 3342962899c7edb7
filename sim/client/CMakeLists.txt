# Heddle::sim goes to machines with a GPU and little else, so it has its own copy of what it needs.
set(sources check.cpp ../base/units.cpp ../report/escape.cpp ../report/json.cpp ../report/places.cpp
            ../report/text.cpp ../protocol/json.cpp)
add_library(heddle_sim STATIC ${sources})
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP heddle)  # `doctor` knows it by name.
add_library(Heddle::sim ALIAS heddle_sim)
target_compile_definitions(heddle_sim PRIVATE FMT_HEADER_ONLY)
target_compile_features(heddle_sim PUBLIC cxx_std_20)
target_link_libraries(heddle_sim PUBLIC Heddle::annotate GTest::gtest PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(heddle_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP OUTPUT_NAME heddle-check
  ARCHIVE_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}/probes")  # Where `heddle c++` finds it.
add_dependencies(heddle_sim heddle)
