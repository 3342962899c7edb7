// Calls that move bytes between a file and the program's memory. The bytes that one has moved count
// as an access by its caller, so a buffer that a stream or another thread still uses is a race.
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <istream>

#include "sim/abi/libc/accesses.hpp"
#include "sim/host/input.hpp"
#include "sim/host/pipes.hpp"

using namespace heddle::sim;
using host::Direction;
using libc::Words;

namespace {

// The program's side of one call. Word 0 is the descriptor.
struct Movement {
  Direction direction;
  std::span<const iovec> pieces;
  int flags = 0;       // As for send and recv.
  long position = -1;  // In the file, if the call gives one.
};

void note_moved(const Movement& movement, uint64_t skipped, uint64_t bytes, Address caller) {
  const Access access = movement.direction == Direction::kIn ? Access::kWrite : Access::kRead;
  for (const iovec& piece : movement.pieces) {
    const uint64_t start = std::min(skipped, piece.iov_len);
    const uint64_t count = std::min(bytes, piece.iov_len - start);
    host::library_access(Range::at(static_cast<char*>(piece.iov_base) + start, count), access,
                         caller);
    skipped -= start;
    bytes -= count;
  }
}

// Goes on where a call has stopped short, to the end of that piece.
long move_rest(int descriptor, const Movement& movement, uint64_t moved) {
  const iovec* piece = movement.pieces.data();
  uint64_t start = moved;
  for (; start >= piece->iov_len; ++piece) start -= piece->iov_len;
  char* rest = static_cast<char*>(piece->iov_base) + start;
  const size_t bytes = piece->iov_len - start;
  if (movement.direction == Direction::kIn) return REAL(read)(descriptor, rest, bytes);
  if (movement.position < 0) return REAL(write)(descriptor, rest, bytes);
  return REAL(pwrite)(descriptor, rest, bytes, movement.position + static_cast<long>(moved));
}

long move_bytes(long descriptor, const Movement& movement, Address caller, const auto& real) {
  uint64_t bytes = 0;
  for (const iovec& piece : movement.pieces) bytes += piece.iov_len;
  const auto attempt = [&](uint64_t moved) {
    const long result =
        moved == 0 ? real() : move_rest(static_cast<int>(descriptor), movement, moved);
    if (result > 0) note_moved(movement, moved, result, caller);
    return result;
  };
  const SimulatorScope simulator;
  host::begin_stored_file_step(static_cast<int>(descriptor));
  return host::transfer({static_cast<int>(descriptor), movement.direction, bytes, movement.flags,
                         std::cref(attempt)});
}

std::array<iovec, 1> one_buffer(const Words& words) {
  return {{{libc::pointer(words[1]), static_cast<size_t>(words[2])}}};
}

// The kernel rejects a count outside these bounds before it looks at the list.
std::span<const iovec> listed_buffers(const iovec* list, long count) {
  return {list, count < 0 || count > IOV_MAX ? 0 : static_cast<size_t>(count)};
}

std::span<const iovec> buffer_list(const Words& words) {
  return listed_buffers(libc::pointer<iovec>(words[1]), static_cast<int>(words[2]));
}

std::span<const iovec> message_buffers(const Words& words) {
  const auto* message = libc::pointer<msghdr>(words[1]);
  return listed_buffers(message->msg_iov, static_cast<long>(message->msg_iovlen));
}

// For a call that moves bytes from one descriptor to another, and may move fewer than it is asked.
long move_between(long source, long target, const std::function<long()>& real) {
  const SimulatorScope simulator;
  host::prepare_to_read(static_cast<int>(source));
  const host::OpenFile* file = host::open_file(static_cast<int>(source));
  if (file != nullptr && file->pipe) refuse("copying from a pipe or socket inside the kernel");
  return host::transfer({static_cast<int>(target), Direction::kOut, 0, 0,
                         [&](uint64_t /*moved*/) { return real(); }});
}

void declare_read_of(const std::string& text, libc::Accesses call) {
  call.read(&text, sizeof(char*) + sizeof(size_t));  // Its pointer and its length.
  call.read(text.data(), text.size());
}

long last_count_of(long stream) {
  return reinterpret_cast<const std::istream*>(stream)->gcount();
}

}  // namespace

// The rest of the arguments begin a Movement. The result counts the bytes.
#define MOVES(name, direction, buffers, ...)        \
  FORWARD(name, const auto pieces = buffers(words); \
          return move_bytes(words[0], {Direction::direction, pieces, __VA_ARGS__}, CALLER, real))
#define MOVES_AT(name, direction, buffers) MOVES(name, direction, buffers, 0, words[3])
#define MOVES_WITH_FLAGS(name, direction, buffers, word) \
  MOVES(name, direction, buffers, static_cast<int>(words[word]))

// clang-format off
MOVES(read, kIn, one_buffer)
MOVES(__read, kIn, one_buffer)
MOVES(__read_chk, kIn, one_buffer)
MOVES(readv, kIn, buffer_list)
MOVES_AT(pread, kIn, one_buffer)
MOVES_AT(pread64, kIn, one_buffer)
MOVES_AT(__pread_chk, kIn, one_buffer)
MOVES_AT(__pread64_chk, kIn, one_buffer)
MOVES_AT(preadv, kIn, buffer_list)
MOVES_AT(preadv64, kIn, buffer_list)
MOVES_AT(preadv2, kIn, buffer_list)
MOVES_AT(preadv64v2, kIn, buffer_list)
MOVES_WITH_FLAGS(recv, kIn, one_buffer, 3)
MOVES_WITH_FLAGS(__recv_chk, kIn, one_buffer, 4)
MOVES_WITH_FLAGS(recvfrom, kIn, one_buffer, 3)
MOVES_WITH_FLAGS(__recvfrom_chk, kIn, one_buffer, 4)
MOVES_WITH_FLAGS(recvmsg, kIn, message_buffers, 2)

MOVES(write, kOut, one_buffer)
MOVES(__write, kOut, one_buffer)
MOVES(writev, kOut, buffer_list)
MOVES_AT(pwrite, kOut, one_buffer)
MOVES_AT(pwrite64, kOut, one_buffer)
MOVES_AT(pwritev, kOut, buffer_list)
MOVES_AT(pwritev64, kOut, buffer_list)
MOVES_AT(pwritev2, kOut, buffer_list)
MOVES_AT(pwritev64v2, kOut, buffer_list)
MOVES_WITH_FLAGS(send, kOut, one_buffer, 3)
MOVES_WITH_FLAGS(sendto, kOut, one_buffer, 3)
MOVES_WITH_FLAGS(sendmsg, kOut, message_buffers, 2)

FORWARD(sendfile, return move_between(words[1], words[0], real))
FORWARD(sendfile64, return move_between(words[1], words[0], real))
FORWARD(copy_file_range, return move_between(words[0], words[2], real))

// std::istream::read and std::ostream::write
AFTER_REAL(_ZNSi4readEPcl, call.write(libc::pointer(words[1]), last_count_of(result)))
AFTER_REAL(_ZNSo5writeEPKcl, call.read(libc::pointer(words[1]), std::max(words[2], 0L)))
// operator<< of a std::string, and the function behind that of other text
BEFORE_REAL(_ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostreamIT_T0_ES7_RKNSt7__cxx1112basic_stringIS4_S5_T1_EE,
    declare_read_of(*libc::pointer<std::string>(words[1]), call))
BEFORE_REAL(_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l,
    call.read(libc::pointer(words[1]), std::max(words[2], 0L)))
// clang-format on

HEDDLE_EXPORT int eventfd_read(int descriptor, eventfd_t* value) {
  return read(descriptor, value, sizeof(*value)) == sizeof(*value) ? 0 : -1;
}

HEDDLE_EXPORT int eventfd_write(int descriptor, eventfd_t value) {
  return write(descriptor, &value, sizeof(value)) == sizeof(value) ? 0 : -1;
}
