# A script that writes STEM.s and STEM.map, from which one stand-in library is linked.
#
# Each function in the file EXPORTS that the library SIMULATOR does not define gets a stub, which
# passes its own name to heddle_refuse_call. The stubs have the version SYMBOL_VERSION, if any.

execute_process(COMMAND "${NM}" --dynamic --defined-only "${SIMULATOR}"
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T [A-Za-z0-9_]+" modelled "${listing}")
list(TRANSFORM modelled REPLACE " T " "")

file(STRINGS "${EXPORTS}" names)
list(REMOVE_ITEM names ${modelled})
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
file(WRITE "${STEM}.map" "${SYMBOL_VERSION} { global: *; };\n")
