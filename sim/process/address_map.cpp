#include "sim/process/address_map.hpp"

#include <sys/mman.h>

#include "sim/base/system_call.hpp"

namespace heddle::sim::address_map {

bool reserve() {
  static constinit bool reserved = false;  // A fact of the process, which outlives worlds.
  if (reserved) return true;
  const long start =
      system_call(SYS_mmap, kEverything.begin, kEverything.size(), PROT_NONE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
  if (static_cast<Address>(start) != kEverything.begin) return false;
  // One touched byte would otherwise cost 2 MiB, in every thread's arena and every fork.
  system_call(SYS_madvise, kEverything.begin, kEverything.size(), MADV_NOHUGEPAGE);
  system_call(SYS_madvise, kEverything.begin, kEverything.size(), MADV_DONTDUMP);
  for (const Range range : {kSimulatorHeap, kPersistentHeap, kControlStack, kSignalStack,
                            kHeapStates, kMappings, kSmallBlocks, kLargeBlocks, kDeviceContents}) {
    if (system_call(SYS_mprotect, range.begin, range.size(), PROT_READ | PROT_WRITE) != 0) {
      return false;
    }
  }
  reserved = true;
  return true;
}

}  // namespace heddle::sim::address_map
