heddle_test_program(waiting_scenarios SOURCES waiting.cpp)
heddle_test_program(file_scenarios SOURCES routes.cpp)
# Fortified, many of these calls have other names.
foreach(program waiting_scenarios file_scenarios)
  target_compile_options(${program} PRIVATE -O1 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
endforeach()
add_library(saving_plugin MODULE plugin.c)
target_compile_definitions(file_scenarios PRIVATE PLUGIN="$<TARGET_FILE:saving_plugin>")
heddle_test_program(old_kernel SOURCES old_kernel.c PLAIN)

heddle_unit_test(files_test SOURCES files_test.cpp LIBRARIES heddle_test_support)
add_dependencies(files_test waiting_scenarios file_scenarios saving_plugin old_kernel)
