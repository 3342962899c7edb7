// What a program calls when an index lies outside its array. Outside the simulator nothing happens.
//
// This is an object file of its own so that the linker leaves it out of a program which has the
// real UBSan. That one then keeps its messages, and the simulator replaces UBSan's handler.
#include "sim/abi/probes/hooks.hpp"

#pragma weak heddle_probe_bad_index

extern "C" void __ubsan_handle_out_of_bounds(void* check, void* index) {
  if (heddle_probe_bad_index != nullptr) {
    heddle_probe_bad_index(static_cast<heddle::probes::IndexCheck*>(check),
                           reinterpret_cast<uintptr_t>(index), __builtin_return_address(0));
  }
}
