foreach(level 0 2)
  heddle_test_program(libc_calls_fortified_${level} SOURCES calls.cpp)
  target_compile_options(libc_calls_fortified_${level} PRIVATE
    -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=${level})
endforeach()

heddle_unit_test(libc_test SOURCES libc_test.cpp LIBRARIES heddle_test_support)
add_dependencies(libc_test libc_calls_fortified_0 libc_calls_fortified_2)
