// The start-up of the replacements for memcpy and memset.
#pragma once

namespace heddle::sim::libc {

// Until this has run, memcpy and memset go byte by byte.
void find_string_functions();

}  // namespace heddle::sim::libc
