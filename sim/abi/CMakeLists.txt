# Linked into checked programs in place of libtsan.
add_library(heddle_probes STATIC probes/probes.cpp)
target_compile_options(heddle_probes PRIVATE -fno-exceptions -mcx16)
set_target_properties(heddle_probes PROPERTIES
  OUTPUT_NAME heddle-probes ARCHIVE_OUTPUT_DIRECTORY "${HEDDLE_LIBRARY_DIR}")
