heddle_sim_library(heddle_ptx *.cpp ../checks/kernel_*.cpp)
target_link_libraries(heddle_ptx PUBLIC heddle_base PRIVATE PkgConfig::zstd PkgConfig::lz4)
# Results must not depend on whether the host can fuse a multiplication with an addition. The
# other flags let the loops over a warp's lanes become vector code, and rows be read as any type.
target_compile_options(heddle_ptx PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
                       -fno-strict-aliasing -mpopcnt
                       "$<$<CXX_COMPILER_ID:GNU>:-ftree-vectorize>")
