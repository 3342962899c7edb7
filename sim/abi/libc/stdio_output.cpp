// Calls that write to a FILE or move about in it, and flockfile, which keeps other threads' calls
// out. std::cout comes here too, unless the program has turned off sync_with_stdio.
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "sim/abi/libc/accesses.hpp"
#include "sim/abi/libc/formats.hpp"
#include "sim/host/clocks.hpp"
#include "sim/host/library_locks.hpp"
#include "sim/host/thread.hpp"

using namespace heddle::sim;
using libc::Accesses;

namespace {

// `kName` is a function like vfprintf, and `others` are its arguments between stream and format.
template <libc::FunctionName kName, typename Char, typename... Others>
int prints_to_file(Accesses call, FILE* stream, const Char* format, va_list list,
                   Others... others) {
  const host::StreamCall held(stream);
  if constexpr (std::is_same_v<Char, char>) {
    libc::declare_format_accesses(format, list, call.caller);
  } else {
    call.read_string(format);
  }
  const auto real = libc::real_function<kName, int(FILE*, Others..., const Char*, va_list)>();
  return real(stream, others..., format, list);
}

// glibc's dprintf would write to the descriptor itself, past the model of `write`.
int prints_to_descriptor(Accesses call, int descriptor, int level, const char* format,
                         va_list list) {
  libc::declare_format_accesses(format, list, call.caller);
  char* text = nullptr;
  int length = 0;
  {
    const SimulatorScope simulator;
    const auto real =
        libc::real_function<"__vasprintf_chk", int(char**, int, const char*, va_list)>();
    length = real(&text, level, format, list);
  }
  if (length < 0) return length;
  ssize_t part = 0;
  for (ssize_t done = 0; done < length && part >= 0; done += part) {
    part = write(descriptor, text + done, length - done);
  }
  free(text);
  return part < 0 ? -1 : length;
}

// A call that takes no lock races with another such call, unless the program orders the two.
void declare_unlocked_use(long stream, Address caller) {
  const SimulatorScope simulator;
  if (stream == 0 || !host::is_race_checked(caller)) return;
  host::access(host::self(), Range::sized(stream, 1), Access::kWrite, sites().here());
}

}  // namespace

HEDDLE_EXPORT void flockfile(FILE* stream) noexcept {
  SIMULATE(flockfile, stream);
  host::lock_stream(stream, kNever);
}

HEDDLE_EXPORT int ftrylockfile(FILE* stream) noexcept {
  SIMULATE(ftrylockfile, stream);
  return host::lock_stream(stream, host::kOnlyTry) == 0 ? 0 : EBUSY;
}

HEDDLE_EXPORT void funlockfile(FILE* stream) noexcept {
  SIMULATE(funlockfile, stream);
  host::unlock_stream(stream);
}

HEDDLE_EXPORT FILE* fopencookie(void* cookie, const char* mode,
                                cookie_io_functions_t functions) noexcept {
  FILE* stream = REAL(fopencookie)(cookie, mode, functions);
  const SimulatorScope simulator;
  if (stream != nullptr) host::order_calls_on(stream);
  return stream;
}

HEDDLE_EXPORT int fflush(FILE* stream) {
  if (stream == nullptr && !inside_simulator()) {
    const SimulatorScope simulator;
    host::wait_for_all_streams();
  }
  const host::StreamCall held(stream);
  return REAL(fflush)(stream);
}

// The statements that follow `stream` declare the call's accesses, as in BEFORE_REAL.
#define LOCKS_FILE(name, stream, ...) \
  BEFORE_REAL(name, const host::StreamCall held(reinterpret_cast<FILE*>(stream)); __VA_ARGS__)
#define SKIPS_FILE_LOCK(name, stream, ...) \
  BEFORE_REAL(name, declare_unlocked_use(reinterpret_cast<long>(stream), call.caller); __VA_ARGS__)

// clang-format off
WITH_AND_WITHOUT_LIST(printf, vprintf, (const char* format),
    prints_to_file<"vfprintf">(call, stdout, format, list))
WITH_AND_WITHOUT_LIST(__printf_chk, __vprintf_chk, (int level, const char* format),
    prints_to_file<"__vfprintf_chk">(call, stdout, format, list, level))
WITH_AND_WITHOUT_LIST(fprintf, vfprintf, (FILE* stream, const char* format),
    prints_to_file<"vfprintf">(call, stream, format, list))
WITH_AND_WITHOUT_LIST(__fprintf_chk, __vfprintf_chk, (FILE* stream, int level, const char* format),
    prints_to_file<"__vfprintf_chk">(call, stream, format, list, level))
WITH_AND_WITHOUT_LIST(wprintf, vwprintf, (const wchar_t* format),
    prints_to_file<"vfwprintf">(call, stdout, format, list))
WITH_AND_WITHOUT_LIST(__wprintf_chk, __vwprintf_chk, (int level, const wchar_t* format),
    prints_to_file<"__vfwprintf_chk">(call, stdout, format, list, level))
WITH_AND_WITHOUT_LIST(fwprintf, vfwprintf, (FILE* stream, const wchar_t* format),
    prints_to_file<"vfwprintf">(call, stream, format, list))
WITH_AND_WITHOUT_LIST(__fwprintf_chk, __vfwprintf_chk,
    (FILE* stream, int level, const wchar_t* format),
    prints_to_file<"__vfwprintf_chk">(call, stream, format, list, level))
WITH_AND_WITHOUT_LIST(dprintf, vdprintf, (int descriptor, const char* format),
    prints_to_descriptor(call, descriptor, 0, format, list))
WITH_AND_WITHOUT_LIST(__dprintf_chk, __vdprintf_chk, (int descriptor, int level, const char* format),
    prints_to_descriptor(call, descriptor, level, format, list))

LOCKS_FILE(puts, stdout, call.read_string(libc::pointer(words[0])))
LOCKS_FILE(fputs, words[1], call.read_string(libc::pointer(words[0])))
LOCKS_FILE(fputws, words[1], call.read_string(libc::pointer<wchar_t>(words[0])))
LOCKS_FILE(fwrite, words[3], call.read(libc::pointer(words[0]), size_t(words[1]) * words[2]))
LOCKS_FILE(perror, stderr, if (words[0] != 0) call.read_string(libc::pointer(words[0])))
LOCKS_FILE(putchar, stdout)
LOCKS_FILE(putwchar, stdout)
LOCKS_FILE(fputc, words[1])
LOCKS_FILE(putc, words[1])
LOCKS_FILE(_IO_putc, words[1])
LOCKS_FILE(fputwc, words[1])
LOCKS_FILE(putwc, words[1])
LOCKS_FILE(putw, words[1])

LOCKS_FILE(fseek, words[0])
LOCKS_FILE(fseeko, words[0])
LOCKS_FILE(fseeko64, words[0])
LOCKS_FILE(ftell, words[0])
LOCKS_FILE(ftello, words[0])
LOCKS_FILE(ftello64, words[0])
LOCKS_FILE(fgetpos, words[0])
LOCKS_FILE(fgetpos64, words[0])
LOCKS_FILE(fsetpos, words[0])
LOCKS_FILE(fsetpos64, words[0])
LOCKS_FILE(rewind, words[0])

SKIPS_FILE_LOCK(fputs_unlocked, words[1], call.read_string(libc::pointer(words[0])))
SKIPS_FILE_LOCK(fwrite_unlocked, words[3],
    call.read(libc::pointer(words[0]), size_t(words[1]) * words[2]))
SKIPS_FILE_LOCK(fputc_unlocked, words[1])
SKIPS_FILE_LOCK(putc_unlocked, words[1])
SKIPS_FILE_LOCK(putchar_unlocked, stdout)
SKIPS_FILE_LOCK(fflush_unlocked, words[0])
// clang-format on
