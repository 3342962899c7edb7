heddle_sim_library(ptx USES order protocol)
target_link_libraries(heddle_ptx PRIVATE PkgConfig::zstd PkgConfig::lz4)
# Results must not depend on whether the host can fuse a multiplication with an addition. The
# other flags let the loops over a warp's lanes become vector code, and rows be read as any type.
target_compile_options(heddle_ptx PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
                       -fno-strict-aliasing -mpopcnt -falign-functions=64
                       "$<$<CXX_COMPILER_ID:GNU>:-ftree-vectorize>")
# These families of handlers are compiled apart. They use the same short names (add, load) for their
# own things, and what they flatten for AVX2 must not take in the code of neighbouring files.
foreach(family bits convert floating integer memory warp_level)
  set_source_files_properties(run/handlers/${family}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
