add_library(heddle_test_support STATIC heddle_command.cpp scenario_driver.cpp)
target_link_libraries(heddle_test_support PUBLIC heddle_report PRIVATE GTest::gmock)
target_compile_options(heddle_test_support PRIVATE -O0)
target_compile_definitions(heddle_test_support PRIVATE
  "HEDDLE_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"" "HEDDLE_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
add_dependencies(heddle_test_support heddle)
