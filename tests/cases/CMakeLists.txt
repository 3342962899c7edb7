file(GLOB programs CONFIGURE_DEPENDS programs/*.cu)
set(targets "")
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  heddle_test_program(${name} SOURCES "${program}")
  list(APPEND targets ${name})
endforeach()

heddle_glob(scenarios scenarios/*.cu)
heddle_test_program(scenarios SOURCES ${scenarios})
heddle_test_program(machines SOURCES machines.cpp
                    LIBRARIES CUDA::cudart Heddle::sim GTest::gtest_main)

heddle_unit_test(case_tests SOURCES cases_test.cpp LIBRARIES heddle_test_support)
add_dependencies(case_tests machines scenarios ${targets})
