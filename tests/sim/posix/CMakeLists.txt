add_library(posix_plugin MODULE plugin.cpp)
heddle_use_probes(posix_plugin)
set_target_properties(posix_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY probed)
add_library(plain_posix_plugin MODULE plugin.cpp)
set_target_properties(plain_posix_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY plain
  OUTPUT_NAME posix_plugin)

set(scenarios lock_kinds.cpp lifetimes.cpp library_locks.cpp stacks.cpp)
heddle_test_program(posix_scenarios SOURCES ${scenarios})
heddle_test_program(plain_posix_scenarios SOURCES ${scenarios} PLAIN)
foreach(prefix IN ITEMS "" plain_)
  target_compile_options(${prefix}posix_scenarios PRIVATE -O1)
  target_link_options(${prefix}posix_scenarios PRIVATE
    "LINKER:--export-dynamic-symbol=plugin_registry,-rpath,$<TARGET_FILE_DIR:${prefix}posix_plugin>")
  add_dependencies(${prefix}posix_scenarios ${prefix}posix_plugin)
endforeach()

heddle_unit_test(posix_test SOURCES posix_test.cpp LIBRARIES heddle_test_support)
add_dependencies(posix_test posix_scenarios plain_posix_scenarios)
