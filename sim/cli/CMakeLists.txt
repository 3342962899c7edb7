heddle_sim_library(cli USES report ptx EXCEPT "/main\\.cpp$")
target_link_libraries(heddle_cli PRIVATE CLI11::CLI11 PkgConfig::dw)

target_compile_definitions(heddle_cli PRIVATE
  "HEDDLE_BUILD_NVCC=\"${CMAKE_CUDA_COMPILER}\"" "HEDDLE_VERSION=\"${PROJECT_VERSION}\"")
# None of this is hot, and CLI11, <regex> and JSON are slow to optimise.
target_compile_options(heddle_cli PRIVATE -O0)

add_executable(heddle main.cpp)
target_link_libraries(heddle PRIVATE heddle_cli)

# The simulator starts this, from beside itself, to run NVRTC and nvJitLink.
add_executable(heddle-compile compile/main.cpp)
target_link_libraries(heddle-compile PRIVATE heddle_protocol ${CMAKE_DL_LIBS})
target_compile_options(heddle-compile PRIVATE -O0)
set_target_properties(heddle-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}")

add_dependencies(heddle heddle-compile heddle_simulator heddle_stand_ins heddle_probes)

foreach(wrapper nvcc c++ cc)
  file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  file(CREATE_LINK heddle "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle-${wrapper}" SYMBOLIC)
endforeach()
configure_file(build/toolchain.cmake "${HEDDLE_LIBRARY_DIR}/toolchain.cmake" COPYONLY)
