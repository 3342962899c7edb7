// mmap and its kin. Anonymous memory is modelled, and the rest is left to the system.
#include "sim/host/mappings.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdarg>

#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/memory.hpp"
#include "sim/host/processes.hpp"
#include "sim/process/address_map.hpp"
#include "sim/process/controller.hpp"

using namespace heddle::sim;
using host::PageState;

namespace {

bool is_in_address_map(const void* address) {
  return address_map::kEverything.contains(reinterpret_cast<Address>(address));
}

// For memory at addresses that the system chooses.
long change_real_mapping(bool is_special, long number, auto... arguments) {
  if (!inside_simulator()) {
    const SimulatorScope simulator;
    controller::will_change_mappings(is_special);
  }
  return with_errno(system_call(number, arguments...));
}

// A size that no mapping can have stays too large, and does not wrap.
uint64_t in_whole_pages(size_t bytes) {
  return round_up(std::min<uint64_t>(bytes, uint64_t{1} << 62), address_map::kPage);
}

Range pages_at(const void* address, size_t bytes) {
  return Range::at(address, in_whole_pages(bytes));
}

bool are_valid_pages(Range pages) {
  return pages.begin % address_map::kPage == 0 && !pages.empty() &&
         address_map::kEverything.contains(pages);
}

PageState page_state_for(int protection) {
  if ((protection & PROT_WRITE) != 0) return PageState::kWritable;
  return protection == PROT_NONE ? PageState::kInaccessible : PageState::kReadOnly;
}

void* mapping_failure(int error) {
  errno = error;
  return MAP_FAILED;
}

void* map_plain_pages(void* address, size_t bytes, PageState access, int flags) {
  const Range asked = pages_at(address, bytes);
  if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0) {
    if (!are_valid_pages(asked)) return mapping_failure(EINVAL);
    if ((flags & MAP_FIXED_NOREPLACE) != 0 && !host::is_free_to_map(asked)) {
      return mapping_failure(EEXIST);
    }
    host::map_anonymous_at(asked, access);
    return address;
  }
  void* pages = host::map_anonymous(asked.size(), access);
  return pages != nullptr ? pages : mapping_failure(ENOMEM);
}

// A mapping that grows always moves if it may, since a program must be ready for that.
void* remap_plain_pages(Range old, uint64_t bytes, int flags, void* target, bool is_write) {
  constexpr int kForcesMove = MREMAP_FIXED | MREMAP_DONTUNMAP;
  const bool may_move = (flags & MREMAP_MAYMOVE) != 0;
  const bool keeps_old = (flags & MREMAP_DONTUNMAP) != 0;
  const Range asked = Range::at(target, bytes);
  if (!are_valid_pages(old) || bytes == 0 || (flags & ~(MREMAP_MAYMOVE | kForcesMove)) != 0 ||
      ((flags & kForcesMove) != 0 && !may_move) || (keeps_old && bytes != old.size()) ||
      ((flags & MREMAP_FIXED) != 0 && asked.overlaps(old))) {
    return mapping_failure(EINVAL);
  }
  if (!host::is_all_mapped(old)) return mapping_failure(EFAULT);
  if (host::has_system_mapping(old) ||
      ((flags & MREMAP_FIXED) != 0 && !is_in_address_map(target))) {
    refuse(Cause::kRefusedRemap, "mremap between anonymous memory and a mapped file");
  }
  const PageState access = host::state_of_page(old.begin);
  const Range resized = Range::sized(old.begin, bytes);
  if ((flags & kForcesMove) == 0 && (bytes <= old.size() || !may_move)) {
    if (bytes < old.size()) host::unmap({resized.end, old.end}, is_write);
    if (bytes > old.size()) {
      if (!host::is_free_to_map({old.end, resized.end})) return mapping_failure(ENOMEM);
      host::map_anonymous_at({old.end, resized.end}, access);
    }
    return reinterpret_cast<void*>(old.begin);
  }
  void* moved = map_plain_pages(target, bytes, access, (flags & MREMAP_FIXED) != 0 ? MAP_FIXED : 0);
  if (moved == MAP_FAILED) return moved;
  host::move_pages({old.begin, std::min(old.end, resized.end)}, reinterpret_cast<Address>(moved));
  if (!keeps_old) host::unmap(old, is_write);
  return moved;
}

}  // namespace

HEDDLE_EXPORT void* mmap(void* address, size_t bytes, int protection, int flags, int file,
                         off_t offset) noexcept {
  if (inside_simulator()) {
    return reinterpret_cast<void*>(
        change_real_mapping(false, SYS_mmap, address, bytes, protection, flags, file, offset));
  }
  if ((flags & MAP_SHARED) != 0 && (protection & PROT_WRITE) != 0) host::note_shared_mapping();
  const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
  const bool is_plain = (flags & MAP_ANONYMOUS) != 0 && (protection & PROT_EXEC) == 0 && bytes != 0;
  const bool replaces_ours = fixed && is_in_address_map(address);
  if (is_plain && (!fixed || replaces_ours)) {
    const SimulatorScope simulator;
    return map_plain_pages(address, bytes, page_state_for(protection), flags);
  }
  // Writes through a shared mapping reach its file, where no roll-back can undo them.
  if ((flags & MAP_SHARED) != 0 && (protection & PROT_WRITE) != 0) {
    const SimulatorScope simulator;
    controller::will_do_irreversibly();
  }
  if (const Range asked = pages_at(address, bytes); replaces_ours && are_valid_pages(asked)) {
    const SimulatorScope simulator;
    if ((flags & MAP_FIXED_NOREPLACE) != 0 && !host::is_free_to_map(asked)) {
      return mapping_failure(EEXIST);
    }
    flags = (flags & ~MAP_FIXED_NOREPLACE) | MAP_FIXED;
    host::will_map_in_system(asked);
  }
  const bool is_special = replaces_ours || (protection & (PROT_EXEC | PROT_WRITE)) != 0;
  return reinterpret_cast<void*>(
      change_real_mapping(is_special, SYS_mmap, address, bytes, protection, flags, file, offset));
}

HEDDLE_EXPORT void* mmap64(void* address, size_t bytes, int protection, int flags, int file,
                           off64_t offset) noexcept {
  return mmap(address, bytes, protection, flags, file, offset);
}

HEDDLE_EXPORT int munmap(void* address, size_t bytes) noexcept {
  if (inside_simulator() || !is_in_address_map(address)) {
    return static_cast<int>(change_real_mapping(false, SYS_munmap, address, bytes));
  }
  const SimulatorScope simulator;
  const Range pages = pages_at(address, bytes);
  if (!are_valid_pages(pages)) return static_cast<int>(with_errno(-EINVAL));
  host::unmap(pages, host::is_race_checked(CALLER));
  return 0;
}

HEDDLE_EXPORT int mprotect(void* address, size_t bytes, int protection) noexcept {
  if (!inside_simulator() && is_in_address_map(address)) {
    const SimulatorScope simulator;
    const Range pages = pages_at(address, bytes);
    if (pages.begin % address_map::kPage != 0) return static_cast<int>(with_errno(-EINVAL));
    if (!host::is_all_mapped(pages)) return static_cast<int>(with_errno(-ENOMEM));
    host::protect(pages, page_state_for(protection));
    if (!host::has_system_mapping(pages)) {
      if ((protection & PROT_EXEC) == 0) return 0;
      protection |= PROT_READ | PROT_WRITE;  // Memory that is rolled back must stay writable.
    }
  }
  return static_cast<int>(change_real_mapping(true, SYS_mprotect, address, bytes, protection));
}

HEDDLE_EXPORT void* mremap(void* address, size_t old_bytes, size_t bytes, int flags, ...) noexcept {
  va_list arguments;
  va_start(arguments, flags);
  void* target = (flags & MREMAP_FIXED) != 0 ? va_arg(arguments, void*) : nullptr;
  va_end(arguments);
  if (inside_simulator() || (!is_in_address_map(address) && !is_in_address_map(target))) {
    return reinterpret_cast<void*>(
        change_real_mapping(true, SYS_mremap, address, old_bytes, bytes, flags, target));
  }
  const SimulatorScope simulator;
  if (!is_in_address_map(address)) {
    refuse(Cause::kRefusedRemap, "mremap between anonymous memory and a mapped file");
  }
  return remap_plain_pages(pages_at(address, old_bytes), in_whole_pages(bytes), flags, target,
                           host::is_race_checked(CALLER));
}
