file(GLOB programs CONFIGURE_DEPENDS programs/*.cu programs/*.cpp)
# As the wrappers do. The rest of the tree has only line numbers.
set(describe_locals "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-g2,-g2>")
set(targets "")
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  heddle_test_program(${name} SOURCES "${program}")
  file(STRINGS "${program}" flags REGEX "^// build:")
  string(REPLACE "// build:" "" flags "${flags}")
  separate_arguments(flags)
  target_compile_options(${name} PRIVATE ${flags} ${describe_locals})
  list(APPEND targets ${name})
endforeach()

heddle_glob(scenarios scenarios/*.cu)
heddle_test_program(scenarios SOURCES ${scenarios})
set_source_files_properties(scenarios/endings.cu PROPERTIES COMPILE_OPTIONS "${describe_locals}")
heddle_test_program(machines SOURCES machines.cpp
                    LIBRARIES CUDA::cudart Heddle::sim GTest::gtest_main)

heddle_unit_test(case_tests SOURCES cases_test.cpp LIBRARIES heddle_test_support)
add_dependencies(case_tests machines scenarios ${targets})
