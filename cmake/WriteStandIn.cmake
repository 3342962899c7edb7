# Writes STEM.s and STEM.map, from which the stand-in for the library SONAME is linked.
# It has a refusing stub for each function of SOURCE that SIMULATOR does not define.

function(exported_functions library result)
  execute_process(COMMAND "${NM}" -D --defined-only "${library}"
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T [A-Za-z0-9_]+" names "${listing}")
  list(TRANSFORM names REPLACE " T " "")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

if(SOURCE MATCHES "\\.h$")
  # There is no driver library without a GPU. Its header gives the names, some through macros.
  file(READ "${SOURCE}" header)
  string(REGEX MATCHALL "[ (]cu[A-Z][A-Za-z0-9_]+" names "${header}")
  list(TRANSFORM names REPLACE "^[ (]" "")
  foreach(suffix DS SZ)
    string(REGEX MATCHALL "__CUDA_API_PT${suffix}\\(cu[A-Za-z0-9_]+" twins "${header}")
    string(TOLOWER "_pt${suffix}" ending)
    list(TRANSFORM twins REPLACE "^.*\\((.*)$" "\\1${ending}")
    list(APPEND names ${twins})
  endforeach()
  set(version "")
else()
  exported_functions("${SOURCE}" names)
  set(version "${SONAME}")
endif()
list(REMOVE_DUPLICATES names)
exported_functions("${SIMULATOR}" modelled)
list(REMOVE_ITEM names _init _fini ${modelled})

list(TRANSFORM names PREPEND "refuse ")
list(JOIN names "\n" stubs)
file(WRITE "${STEM}.s" [[
.macro refuse name
  .globl \name
  .type \name, @function
\name:
  lea 1f(%rip), %rdi
  jmp *heddle_refuse_call@GOTPCREL(%rip)
1: .asciz "\name"
.endm
.section .note.GNU-stack, "", @progbits
.text
]] "${stubs}\n")
file(WRITE "${STEM}.map" "${version} { global: *; };\n")
