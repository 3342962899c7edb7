# heddle_use_probes(TARGET): build a target of this tree as `heddle nvcc` and `heddle c++` would.

set(HEDDLE_SPECS "${HEDDLE_LIBRARY_DIR}/probes/probes.specs")
foreach(file probes.specs include/array include/bits/c++config.h include/bits/shared_ptr_atomic.h
             include/bits/atomic_wait.h include/emmintrin.h include/heddle_keep_calls.h)
  configure_file("${PROJECT_SOURCE_DIR}/sim/abi/probes/${file}"
                 "${HEDDLE_LIBRARY_DIR}/probes/${file}" COPYONLY)
endforeach()

function(heddle_use_probes target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-specs=${HEDDLE_SPECS}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=-specs=\\\"${HEDDLE_SPECS}\\\">")
  target_include_directories(${target} SYSTEM PRIVATE "${HEDDLE_LIBRARY_DIR}/probes/include")
  target_link_libraries(${target} PUBLIC heddle_probes)
endfunction()
