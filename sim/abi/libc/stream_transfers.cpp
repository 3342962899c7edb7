#include "sim/abi/libc/stream_transfers.hpp"

#include <link.h>
#include <stdio_ext.h>

#include <algorithm>
#include <span>

#include "sim/abi/libc/real.hpp"
#include "sim/abi/libc/rebinding.hpp"
#include "sim/base/system_call.hpp"
#include "sim/host/captured_output.hpp"
#include "sim/host/pipes.hpp"

namespace heddle::sim::libc {
namespace {

long transfer_for(FILE* stream, const host::Transfer& call) {
  const SimulatorScope simulator;
  const host::OpenFile* file = host::open_file(call.descriptor);
  if (file == nullptr || !file->pipe) return host::transfer(call);
  // This thread may block with the stream's real lock, which another must then not really wait for.
  const int locking = __fsetlocking(stream, FSETLOCKING_BYCALLER);
  const long result = host::transfer(call);
  __fsetlocking(stream, locking);
  return result;
}

ssize_t read_for_stream(FILE* stream, char* buffer, ssize_t bytes) {
  const int descriptor = fileno_unlocked(stream);
  const auto attempt = [&](uint64_t /*moved*/) { return REAL(read)(descriptor, buffer, bytes); };
  if (inside_simulator()) return attempt(0);
  return transfer_for(stream,
                      {descriptor, host::Direction::kIn, static_cast<uint64_t>(bytes), 0, attempt});
}

// The simulator flushes the program's streams when an execution ends, and can then no longer wait.
long write_last_bytes(int descriptor, const char* text, size_t bytes) {
  const host::OpenFile* file = host::known_open_file(descriptor);
  if (file != nullptr && file->pipe) {
    pollfd request = {descriptor, POLLOUT, 0};
    if (system_call(SYS_poll, &request, 1, 0) == 0) return with_errno(-EAGAIN);
    bytes = std::min<size_t>(bytes, PIPE_BUF);
  }
  const long result = REAL(write)(descriptor, text, bytes);
  return result < 0 && host::make_room_for_output(descriptor) ? 0 : result;
}

long write_some_for_stream(FILE* stream, const char* text, size_t bytes) {
  const int descriptor = fileno_unlocked(stream);
  if (inside_simulator()) return write_last_bytes(descriptor, text, bytes);
  const std::string_view all(text, bytes);
  const auto attempt = [&all, descriptor](uint64_t moved) {
    return REAL(write)(descriptor, all.data() + moved, all.size() - moved);
  };
  return transfer_for(stream, {descriptor, host::Direction::kOut, bytes, 0, attempt});
}

// The two members of FILE that this keeps up are in the C library's public header.
ssize_t write_for_stream(FILE* stream, const char* text, ssize_t bytes) {
  ssize_t written = 0;
  while (written < bytes) {
    const long count = write_some_for_stream(stream, text + written, bytes - written);
    if (count < 0) {
      stream->_flags |= _IO_ERR_SEEN;
      break;
    }
    written += count;
  }
  if (stream->_offset >= 0) stream->_offset += written;
  return written;
}

std::span<void*> table_named(const char* name) {
  void* table = next_definition(name);
  Dl_info place = {};
  void* symbol = nullptr;
  dladdr1(table, &place, &symbol, RTLD_DL_SYMENT);
  return {static_cast<void**>(table), static_cast<Elf64_Sym*>(symbol)->st_size / sizeof(void*)};
}

}  // namespace

void take_over_stream_transfers() {
  for (const char* name : {"_IO_file_jumps", "_IO_wfile_jumps"}) {
    const std::span<void*> table = table_named(name);
    const WritablePages writable(Range::at(table.data(), table.size_bytes()));
    std::ranges::replace(table, next_definition("_IO_file_read"),
                         reinterpret_cast<void*>(read_for_stream));
    std::ranges::replace(table, next_definition("_IO_file_write"),
                         reinterpret_cast<void*>(write_for_stream));
  }
}

}  // namespace heddle::sim::libc
