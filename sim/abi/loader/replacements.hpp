// Finds what replaces a function of NVIDIA's, without the loader's help. Before the constructors
// have run, a dlopen would run those of the simulator's libraries, and reset their thread-locals.
#pragma once

#include <string>

namespace heddle::sim::loader {

// What a program that uses that version of a library gets for the name: the simulator's function,
// or else the stand-in's refusal. Null if the library has no such function.
const void* replacement_of(const char* soname, const std::string& name);

}  // namespace heddle::sim::loader
