// For the functions that differ in an older version of their library.
#pragma once

#include "sim/abi/export.hpp"

// Exports `name` as another name of the exported function `target`.
#define HEDDLE_ALSO_NAMED(name, target)                                                           \
  asm(".pushsection .text; .globl " #name "; .type " #name ", @function; " #name ": jmp " #target \
      "@PLT; .popsection")

//   HEDDLE_OLDER(12, cudaError_t, cudaRuntimeGetVersion)(int* version) { ... }
//
// defines the form that libcudart.so.12 has. Each version's stand-in then exports the plain name,
// with its own symbol version, as a jump to the right form. So two versions can share a process.
#define HEDDLE_OLDER(number, Result, name) \
  HEDDLE_ALSO_NAMED(name##_newest, name);  \
  HEDDLE_EXPORT Result name##_so##number
