// Calls that move bytes between a file and the program's memory. The bytes that one has moved count
// as an access by its caller, so a buffer that a stream or another thread still uses is a race.
#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <istream>

#include "sim/abi/libc/forward.hpp"
#include "sim/abi/libc/real.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/memory.hpp"

using namespace heddle::sim;

namespace {

constexpr Access kFills = Access::kWrite;
constexpr Access kSends = Access::kRead;

// All threads share one real one, so a call that really waits would stop the very thread that could
// end the wait. Standard input and output lead outside, and may take their time.
void require_ready(const char* call, long descriptor, Access access) {
  if (static_cast<int>(descriptor) <= STDERR_FILENO) return;
  const short events = access == kFills ? POLLIN : POLLOUT;
  pollfd request = {static_cast<int>(descriptor), events, 0};
  if (system_call(SYS_poll, &request, 1, 0) != 0) return;
  if ((system_call(SYS_fcntl, request.fd, F_GETFL) & O_NONBLOCK) != 0) return;
  const SimulatorScope simulator;
  refuse(std::string("a blocking ") + call + " on a pipe or socket",
         "Let threads wait for each other with a condition variable in the checked build.");
}

void note_moved(long buffer, long bytes, Access access, Address caller) {
  if (bytes > 0) host::library_access(Range::sized(buffer, bytes), access, caller);
}

void note_moved_pieces(long pieces, long bytes, Access access, Address caller) {
  for (const auto* piece = reinterpret_cast<const iovec*>(pieces); bytes > 0; ++piece) {
    const long part = std::min(bytes, static_cast<long>(piece->iov_len));
    note_moved(reinterpret_cast<long>(piece->iov_base), part, access, caller);
    bytes -= part;
  }
}

long last_count_of(long stream) {
  return reinterpret_cast<const std::istream*>(stream)->gcount();
}

}  // namespace

// Word 1 of these says where the bytes are, and the result counts them.
#define ON_DESCRIPTOR(name, access, note)                                          \
  FORWARD(name, require_ready(#name, words[0], access); const long moved = real(); \
          note(words[1], moved, access, CALLER); return moved)
// `bytes` may speak of `result`.
#define ON_STREAM(name, access, buffer, bytes)                                         \
  FORWARD(name, const long result = real(); note_moved(buffer, bytes, access, CALLER); \
          return result)
#define MUST_NOT_BLOCK(name) FORWARD(name, require_ready(#name, words[0], kFills); return real())

// clang-format off
ON_DESCRIPTOR(read, kFills, note_moved)
ON_DESCRIPTOR(__read_chk, kFills, note_moved)
ON_DESCRIPTOR(pread, kFills, note_moved)
ON_DESCRIPTOR(pread64, kFills, note_moved)
ON_DESCRIPTOR(__pread_chk, kFills, note_moved)
ON_DESCRIPTOR(__pread64_chk, kFills, note_moved)
ON_DESCRIPTOR(readv, kFills, note_moved_pieces)
ON_DESCRIPTOR(preadv, kFills, note_moved_pieces)
ON_DESCRIPTOR(preadv64, kFills, note_moved_pieces)
ON_DESCRIPTOR(write, kSends, note_moved)
ON_DESCRIPTOR(pwrite, kSends, note_moved)
ON_DESCRIPTOR(pwrite64, kSends, note_moved)
ON_DESCRIPTOR(send, kSends, note_moved)
ON_DESCRIPTOR(writev, kSends, note_moved_pieces)
ON_DESCRIPTOR(pwritev, kSends, note_moved_pieces)
ON_DESCRIPTOR(pwritev64, kSends, note_moved_pieces)
MUST_NOT_BLOCK(recv)
MUST_NOT_BLOCK(recvmsg)
MUST_NOT_BLOCK(eventfd_read)

ON_STREAM(fread, kFills, words[0], result * words[1])
ON_STREAM(__fread_chk, kFills, words[0], result * words[2])
ON_STREAM(_ZNSi4readEPcl, kFills, words[1], last_count_of(result))  // std::istream::read
ON_STREAM(_ZNSo5writeEPKcl, kSends, words[1], words[2])             // std::ostream::write
// clang-format on
