# A script that writes STEM.s and STEM.map, from which one stand-in library is linked.
#
# Each function in the file EXPORTS that the library SIMULATOR does not define gets a stub, which
# passes its own name to heddle_refuse_call. Each that differs between versions gets a jump to the
# form for version NUMBER; see sim/abi/older_version.hpp. Both have SYMBOL_VERSION, if any.

cmake_policy(VERSION 3.22)

execute_process(COMMAND "${NM}" --dynamic --defined-only "${SIMULATOR}"
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T [A-Za-z0-9_]+" modelled "${listing}")
list(TRANSFORM modelled REPLACE " T " "")
file(STRINGS "${EXPORTS}" names)

set(jumps "")
set(differing ${modelled})
list(FILTER differing INCLUDE REGEX "_newest$")
list(TRANSFORM differing REPLACE "_newest$" "")
foreach(name IN LISTS differing)
  if(NOT name IN_LIST names)
    continue()
  elseif("${name}_so${NUMBER}" IN_LIST modelled)
    string(APPEND jumps "forward ${name}, ${name}_so${NUMBER}\n")
  else()
    string(APPEND jumps "forward ${name}, ${name}_newest\n")
  endif()
endforeach()

list(REMOVE_ITEM names ${modelled})
list(TRANSFORM names PREPEND "refuse ")
list(JOIN names "\n" stubs)
file(WRITE "${STEM}.s" [[
.macro begin name
  .globl \name
  .type \name, @function
\name:
.endm
.macro forward name, target
  begin \name
  jmp *\target@GOTPCREL(%rip)
.endm
.macro refuse name
  begin \name
  lea 1f(%rip), %rdi
  jmp *heddle_refuse_call@GOTPCREL(%rip)
1: .asciz "\name"
.endm
.section .note.GNU-stack, "", @progbits
.text
]] "${jumps}${stubs}\n")
file(WRITE "${STEM}.map" "${SYMBOL_VERSION} { global: *; };\n")
