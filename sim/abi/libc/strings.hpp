// The start-up of memcpy and its kin.
#pragma once

namespace heddle::sim::libc {

// Until this has run, memcpy and memset go byte by byte.
void find_string_functions();

}  // namespace heddle::sim::libc
