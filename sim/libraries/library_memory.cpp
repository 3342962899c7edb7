#include "sim/libraries/library_memory.hpp"

#include <utility>

#include "sim/device/allocators.hpp"
#include "sim/device/machine.hpp"

namespace heddle::sim::libraries {

void LibraryMemory::allocate(uint64_t bytes, const char* name) {
  pointer_ = device::allocate(device::MemoryKind::kDevice, bytes);
  bytes_ = static_cast<int64_t>(bytes);
  if (pointer_ == nullptr) return;
  device::Allocation& allocation = *device::machine().memory.find(view().address);
  allocation.name = name;
  allocation.is_held_by_library = true;
}

void LibraryMemory::free() {
  // A reset of the device may have freed it already.
  const bool is_held = device::machine().memory.held().contains(view().address);
  void* pointer = std::exchange(pointer_, nullptr);
  if (!is_held) return;
  // As with cudaFree, the memory goes even from a device that has failed, which fails no library.
  try {
    device::free_device_memory(pointer);
  } catch (const device::CudaError&) {
    return;
  }
}

}  // namespace heddle::sim::libraries
