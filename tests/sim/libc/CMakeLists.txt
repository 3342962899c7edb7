foreach(level 0 2)
  heddle_test_program(libc_calls_fortified_${level} SOURCES calls.cpp)
  target_compile_options(libc_calls_fortified_${level} PRIVATE
    -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=${level})
endforeach()

heddle_test_program(boost_scenarios SOURCES boost_scenarios.cpp LIBRARIES Boost::fiber)
# The simulator supplies the functions of Boost.Thread that it calls.
target_link_options(boost_scenarios PRIVATE "LINKER:--unresolved-symbols=ignore-in-object-files")
set_target_properties(boost_scenarios PROPERTIES ENABLE_EXPORTS ON)

heddle_unit_test(libc_test SOURCES libc_test.cpp LIBRARIES heddle_test_support)
add_dependencies(libc_test boost_scenarios libc_calls_fortified_0 libc_calls_fortified_2)
