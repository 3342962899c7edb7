# One program, three judges: a GPU, and the virtual device under each set of rules.
heddle_glob(sources *.cu)
heddle_test_program(litmus PLAIN SOURCES ${sources} LIBRARIES ${CMAKE_DL_LIBS})
# The answers are those of compute capability 9.0, and some come from its machine code.
set_target_properties(litmus PROPERTIES CUDA_ARCHITECTURES 90)

set_source_files_properties(arrays.cu sampling.cu PROPERTIES
                            COMPILE_OPTIONS -Xcompiler=-Wno-missing-field-initializers)

# Each group that a LITMUS line names is a test.
set(groups "")
foreach(source IN LISTS sources)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(STRINGS "${source}" lines REGEX "^LITMUS")
  list(TRANSFORM lines REPLACE "^LITMUS.([a-z_]+),.*" "\\1")
  list(APPEND groups ${lines})
endforeach()
list(REMOVE_DUPLICATES groups)

# The probes race and misuse CUDA on purpose, to see what it answers.
set(ignored race use-after-free out-of-bounds misaligned api-misuse leak)
list(TRANSFORM ignored PREPEND "--ignore=")

foreach(group IN LISTS groups)
  add_test(NAME Conformance.${group}.gpu COMMAND litmus ${group} gpu)
  set_tests_properties(Conformance.${group}.gpu PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
  foreach(rules observed documented)
    add_test(NAME Conformance.${group}.${rules}
             COMMAND "${PROJECT_BINARY_DIR}/bin/heddle" run --strategy random --cuda-rules ${rules}
                     ${ignored} --ignore=crash -- $<TARGET_FILE:litmus> ${group} ${rules})
    # Its own verdict counts, since its exit status is a crash to Heddle, like a kernel's assertion.
    set_tests_properties(Conformance.${group}.${rules} PROPERTIES TIMEOUT 120
                         PASS_REGULAR_EXPRESSION "[1-9][0-9]* cases, [0-9]+ probes, 0 wrong"
                         FAIL_REGULAR_EXPRESSION ", not ")
  endforeach()
endforeach()
