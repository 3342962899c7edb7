heddle_test_program(child_scenarios SOURCES child_scenarios.cpp)
heddle_test_program(google_suite SOURCES google_suite.cpp LIBRARIES GTest::gtest)
target_link_options(google_suite PRIVATE -s)
set(programs child_scenarios google_suite)

# The tests of a framework that is not installed skip themselves.
find_package(doctest QUIET)
if(TARGET doctest::doctest)
  heddle_test_program(doctest_suite SOURCES doctest_suite.cpp LIBRARIES doctest::doctest)
  list(APPEND programs doctest_suite)
endif()
# Either version will do. The packaged main saves half a minute of compiling.
find_package(Catch2 QUIET)
if(TARGET Catch2::Catch2WithMain)
  heddle_test_program(catch2_suite SOURCES catch2_suite.cpp LIBRARIES Catch2::Catch2WithMain)
  target_link_options(catch2_suite PRIVATE -s)
  list(APPEND programs catch2_suite)
endif()
foreach(program IN LISTS programs)
  target_compile_options(${program} PRIVATE -O0 -UNDEBUG)
endforeach()

heddle_unit_test(frameworks_test SOURCES frameworks_test.cpp LIBRARIES heddle_test_support heddle_cli)
add_dependencies(frameworks_test ${programs})
