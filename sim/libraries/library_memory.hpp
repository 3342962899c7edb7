// Device memory that a library allocates for one of its handles, such as a plan's work area.
//
// It counts against the device's size, and work that writes it can race. As with the handle, it is
// no leak to keep it until exit.
#pragma once

#include <cstdint>

#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries {

class LibraryMemory {
 public:
  // Fails the call where cudaMalloc would. `name` is for reports.
  void allocate(uint64_t bytes, const char* name);
  // Waits for the device as cudaFree does, and never fails.
  void free();

  // Empty while there is none.
  View view() const { return View::bytes(pointer_, pointer_ == nullptr ? 0 : bytes_); }

 private:
  void* pointer_ = nullptr;
  int64_t bytes_ = 0;
};

}  // namespace heddle::sim::libraries
