#include "sim/abi/libc/forward.hpp"

#include "sim/abi/libc/real.hpp"

namespace heddle::sim::libc {

long call_real(const char* name, void*& address, const Words& words) {
  if (address == nullptr) address = next_definition(name);
  return reinterpret_cast<long (*)(...)>(address)(words[0], words[1], words[2], words[3], words[4],
                                                  words[5]);
}

}  // namespace heddle::sim::libc
