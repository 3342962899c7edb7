heddle_sim_library(ptx USES order protocol)
target_link_libraries(heddle_ptx PRIVATE PkgConfig::zstd PkgConfig::lz4)
# Results must not depend on whether the host can fuse a multiplication with an addition. The
# other flags let the loops over a warp's lanes become vector code, and rows be read as any type.
target_compile_options(heddle_ptx PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math
                       -fno-strict-aliasing -mpopcnt
                       "$<$<CXX_COMPILER_ID:GNU>:-ftree-vectorize>")
# The families of instructions use the same short names (add, kOpcodes) for their own things.
file(GLOB families CONFIGURE_DEPENDS instructions/*.cpp)
list(FILTER families EXCLUDE REGEX "/(addressing|builtins|float_format|lanewise|table)\\.cpp$")
set_source_files_properties(${families} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
