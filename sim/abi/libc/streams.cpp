// Output to C++ file and string streams, whose code lies in the C++ library and has no probes.
//
// Text and numbers all reach a buffer through basic_streambuf::xsputn. Where that moves the put
// pointer, it counts as a write of it. The standard streams have no buffer there and are not seen.
#include <ios>

#include "sim/abi/libc/real.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;

// The start of a std::streambuf, which libstdc++'s ABI fixes.
struct StreamBuffer {
  void* virtual_table;
  char* get_begin;
  char* get_next;
  char* get_end;
  char* put_begin;
  char* put_next;
};

HEDDLE_EXPORT std::streamsize _ZNSt15basic_streambufIcSt11char_traitsIcEE6xsputnEPKcl(
    StreamBuffer* buffer, const char* text, std::streamsize length) {
  const char* before = buffer->put_next;
  const std::streamsize written =
      REAL(_ZNSt15basic_streambufIcSt11char_traitsIcEE6xsputnEPKcl)(buffer, text, length);
  if (inside_simulator() || buffer->put_next == before) return written;
  const SimulatorScope simulator;
  host::access(host::self(), Range::at(&buffer->put_next, sizeof(char*)), Access::kWrite,
               sites().here());
  return written;
}
