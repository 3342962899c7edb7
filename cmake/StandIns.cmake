# Builds the stand-in libraries that sim/protocol/stand_ins.hpp lists.

# Sets SONAMES to every version of every row, and DRIVER_SONAMES to those of the driver's row.
function(heddle_read_stand_ins sonames driver_sonames)
  set(table "${PROJECT_SOURCE_DIR}/sim/protocol/stand_ins.hpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
  file(READ "${table}" text)
  set(soname "lib[A-Za-z0-9_-]+\\.so\\.[0-9]+")
  string(REGEX MATCHALL "\\.versions = {[^}]*}" rows "${text}")
  string(REGEX MATCHALL "${soname}" all "${rows}")
  string(REGEX MATCHALL "\\.versions = {[^}]*},[ \n]*\\.is_driver = true" rows "${text}")
  string(REGEX MATCHALL "${soname}" drivers "${rows}")
  set(${sonames} ${all} PARENT_SCOPE)
  set(${driver_sonames} ${drivers} PARENT_SCOPE)
endfunction()

# Sets PATH to the kept list of exports, which all versions of a library share.
function(heddle_exports_of soname path)
  cmake_path(GET soname STEM stem)
  set(${path} "${PROJECT_SOURCE_DIR}/sim/abi/exports/${stem}.txt" PARENT_SCOPE)
endfunction()

# The target heddle_stand_ins. Each stand-in refuses the functions in its kept list of exports that
# heddle_simulator does not define.
function(heddle_add_stand_ins)
  add_custom_target(heddle_stand_ins)
  heddle_read_stand_ins(sonames driver_sonames)
  set(script "${PROJECT_SOURCE_DIR}/cmake/WriteStandIn.cmake")
  foreach(soname IN LISTS sonames)
    heddle_exports_of(${soname} exports)
    string(REGEX MATCH "[0-9]+$" number ${soname})
    if(NOT EXISTS "${exports}")
      message(FATAL_ERROR "${soname} has no list of exports. Write one with: "
                          "python3 tools/list_exports.py /path/to/${soname} ${exports}")
    endif()
    set(symbol_version ${soname})
    if(soname IN_LIST driver_sonames)
      set(symbol_version "")
    endif()
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${soname}")
    add_custom_command(OUTPUT "${HEDDLE_LIBRARY_DIR}/${soname}" BYPRODUCTS "${stem}.s" "${stem}.map"
      COMMAND "${CMAKE_COMMAND}" "-DEXPORTS=${exports}" "-DSYMBOL_VERSION=${symbol_version}"
              "-DNUMBER=${number}" "-DSTEM=${stem}" "-DNM=${CMAKE_NM}"
              "-DSIMULATOR=$<TARGET_FILE:heddle_simulator>" -P "${script}"
      COMMAND "${CMAKE_C_COMPILER}" -shared -nostdlib "${stem}.s" "$<TARGET_FILE:heddle_simulator>"
              "-Wl,--version-script=${stem}.map,-soname,${soname},-z,now"
              -o "${HEDDLE_LIBRARY_DIR}/${soname}"
      DEPENDS heddle_simulator "${exports}" "${script}"
      COMMENT "Making the stand-in for ${soname}" VERBATIM)
    target_sources(heddle_stand_ins PRIVATE "${HEDDLE_LIBRARY_DIR}/${soname}")
  endforeach()
endfunction()
