heddle_sim_library(cli USES report ptx EXCEPT "/main\\.cpp$")
target_link_libraries(heddle_cli PRIVATE CLI11::CLI11 PkgConfig::dw)

target_compile_definitions(heddle_cli PRIVATE
  "HEDDLE_BUILD_NVCC=\"${CMAKE_CUDA_COMPILER}\"" "HEDDLE_VERSION=\"${PROJECT_VERSION}\"")
# None of this is hot, and CLI11, <regex> and JSON are slow to optimise.
target_compile_options(heddle_cli PRIVATE -O0)

add_executable(heddle main.cpp)
target_link_libraries(heddle PRIVATE heddle_cli)
add_dependencies(heddle heddle_simulator heddle_stand_ins heddle_probes)

foreach(wrapper nvcc c++ cc)
  file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  file(CREATE_LINK heddle "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle-${wrapper}" SYMBOLIC)
endforeach()
configure_file(build/toolchain.cmake "${HEDDLE_LIBRARY_DIR}/toolchain.cmake" COPYONLY)
