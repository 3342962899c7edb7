file(GLOB programs CONFIGURE_DEPENDS programs/*.cu programs/*.cpp)
set(targets "")
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  heddle_test_program(${name} SOURCES "${program}")
  file(STRINGS "${program}" flags REGEX "^// build:")
  string(REPLACE "// build:" "" flags "${flags}")
  separate_arguments(flags)
  target_compile_options(${name} PRIVATE ${flags})
  list(APPEND targets ${name})
endforeach()

heddle_glob(scenarios scenarios/*.cu)
heddle_test_program(scenarios SOURCES ${scenarios})
heddle_test_program(machines SOURCES machines.cpp
                    LIBRARIES CUDA::cudart Heddle::sim GTest::gtest_main)

heddle_unit_test(case_tests SOURCES cases_test.cpp LIBRARIES heddle_test_support)
add_dependencies(case_tests machines scenarios ${targets})
