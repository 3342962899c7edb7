# Frames are laid out differently with and without optimisation, so the scenarios are built twice.
foreach(level O0 O2)
  heddle_test_program(bounds_scenarios_${level} SOURCES overruns.cpp frames.cpp mappings.cpp)
  target_compile_options(bounds_scenarios_${level} PRIVATE -${level} -g -U_FORTIFY_SOURCE)
  target_include_directories(bounds_scenarios_${level} SYSTEM PRIVATE
    "${HEDDLE_LIBRARY_DIR}/probes/include")
endforeach()

heddle_unit_test(bounds_test SOURCES bounds_test.cpp LIBRARIES heddle_test_support)
add_dependencies(bounds_test bounds_scenarios_O0 bounds_scenarios_O2)
