// Makes every way of finding a function lead to its replacement.
//
// Preloading wins only where the loader searches all libraries in order. RTLD_DEEPBIND, RTLD_NEXT
// and dlsym on a library's handle skip the simulator. So the system's libraries have their symbol
// tables changed in this process's memory, to name the replacements as their own.
#pragma once

#include "sim/abi/libc/real.hpp"
#include "sim/base/access.hpp"

namespace heddle::sim::libc {

// Before glibc 2.36, dlsym with RTLD_NEXT finds the oldest version of a function, such as a
// realpath that takes no null buffer. This replaces each of those in the list with the present
// version.
void use_present_versions(const WantedFunction* list);

// Comes after `find_real_functions`, since the real ones cannot be found by name afterwards.
void rebind_system_libraries();

// Lets the loader's read-only data be changed, for as long as it lives.
class WritablePages {
 public:
  explicit WritablePages(Range range);
  WritablePages(const WritablePages&) = delete;
  WritablePages& operator=(const WritablePages&) = delete;
  ~WritablePages();

 private:
  Range pages_;
  int protection_;
};

}  // namespace heddle::sim::libc
