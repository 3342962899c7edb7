// Calls a function of the loader as if another module had called it.
//
// dlopen searches the run path of the module in which its return address lies, and dlsym starts
// from that module. A replacement must keep that, and still get control back to release the
// loader's lock. So the function returns to a `ret` instruction in that module, which returns to
// us.
#pragma once

#include "sim/base/access.hpp"

namespace heddle::sim::libc {

void* call_with_words_from(Address caller, Address function, long first, long second,
                           long third = 0);

// `caller` is a return address in the module.
template <typename... Parameters>
void* call_from(Address caller, void* (*function)(Parameters...), Parameters... arguments) {
  return call_with_words_from(caller, reinterpret_cast<Address>(function), long(arguments)...);
}

}  // namespace heddle::sim::libc
