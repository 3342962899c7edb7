# The targets that other projects see, `cmake --install`, and CPack. The installed tree has the
# build tree's shape, holds no absolute path, and can be moved.

set(exported heddle_annotate heddle_sim heddle heddle_probes)
set(names annotate sim heddle probes)
foreach(target name IN ZIP_LISTS exported names)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endforeach()
add_executable(Heddle::heddle ALIAS heddle)
add_library(Heddle::probes ALIAS heddle_probes)
include(cmake/HeddleFunctions.cmake)

# heddle_add_test checks EXPECT against the kinds of finding: the rows that are no obstacles.
set(table "${PROJECT_SOURCE_DIR}/sim/protocol/causes.def")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
file(READ "${table}" text)
string(REGEX MATCHALL "\"[a-z-]+\", false" kinds "${text}")
list(TRANSFORM kinds REPLACE "^\"(.*)\".*" "\\1")
if(NOT "race" IN_LIST kinds)
  message(FATAL_ERROR "The kinds of finding could not be read from ${table}.")
endif()
set_target_properties(heddle PROPERTIES
  HEDDLE_FINDING_KINDS "${kinds}" EXPORT_PROPERTIES HEDDLE_FINDING_KINDS)

if(NOT HEDDLE_SIMULATOR_ONLY)
  # A target with probes gets the runtime with probes: without them its atomics would be invisible,
  # and what they order would look like races.
  add_library(heddle_runtime_for_users INTERFACE)
  add_library(Heddle::runtime ALIAS heddle_runtime_for_users)
  set_target_properties(heddle_runtime_for_users PROPERTIES EXPORT_NAME runtime)
  target_link_libraries(heddle_runtime_for_users INTERFACE
    "$<IF:$<BOOL:$<TARGET_PROPERTY:HEDDLE_PROBES>>,$<TARGET_NAME:heddle_runtime_probed>,$<TARGET_NAME:heddle_runtime>>")
  target_compile_features(heddle_runtime_for_users INTERFACE cxx_std_20)
  target_include_directories(heddle_runtime_for_users INTERFACE
    "$<INSTALL_INTERFACE:include/heddle/tensor>")
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(package_dir lib/cmake/Heddle)
install(TARGETS heddle heddle_annotate EXPORT Heddle RUNTIME DESTINATION bin)
install(TARGETS heddle_sim heddle_probes EXPORT Heddle ARCHIVE DESTINATION lib/heddle/probes)
install(DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/" DESTINATION bin USE_SOURCE_PERMISSIONS
        FILES_MATCHING REGEX "/heddle-(nvcc|c\\+\\+|cc)$")
install(DIRECTORY "${HEDDLE_LIBRARY_DIR}" DESTINATION lib USE_SOURCE_PERMISSIONS)
install(DIRECTORY sim/include/ DESTINATION include)
install(DIRECTORY docs examples DESTINATION share/doc/heddle USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/heddle)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(HeddleConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT Heddle NAMESPACE Heddle:: FILE HeddleTargets.cmake DESTINATION ${package_dir})
install(FILES cmake/HeddleConfig.cmake cmake/HeddleFunctions.cmake cmake/Cudnn.cmake
              "${PROJECT_BINARY_DIR}/HeddleConfigVersion.cmake" DESTINATION ${package_dir})

# All that is installed, which is much less to build than the tests.
add_custom_target(installable)
add_dependencies(installable heddle heddle_sim)

if(NOT HEDDLE_SIMULATOR_ONLY)
  install(TARGETS heddle_runtime_for_users heddle_runtime heddle_runtime_probed heddle_kernels
          EXPORT Heddle ARCHIVE DESTINATION lib/heddle/runtime)
  install(TARGETS heddle-workloads RUNTIME DESTINATION bin)
  install(DIRECTORY runtime kernels DESTINATION include/heddle/tensor FILES_MATCHING PATTERN "*.hpp")
  add_dependencies(installable heddle-workloads heddle_runtime)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME heddle)
set(CPACK_PACKAGE_CONTACT "The Heddle project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Finds deadlocks, races and leaks in CUDA programs, with no GPU")
set(CPACK_PACKAGE_DESCRIPTION "A deterministic simulator and model checker for CUDA programs.")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME "heddle-${PROJECT_VERSION}-linux-x86_64")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE gzip)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The stand-ins answer for the CUDA libraries, which the package therefore does not depend on.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${HEDDLE_LIBRARY_DIR}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0)  # Loaded by name, for the virtual cuBLAS and cuDNN.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, libgtest-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, librapidcheck-dev")
include(CPack)
