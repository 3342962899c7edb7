// Calls that read from a FILE. Each holds the stream's lock throughout, since it may block; see
// stream_transfers.hpp. std::cin comes here too, unless the program has turned off sync_with_stdio.
#include <cstdarg>
#include <cstdio>

#include "sim/abi/libc/accesses.hpp"
#include "sim/abi/libc/formats.hpp"
#include "sim/host/library_locks.hpp"

using namespace heddle::sim;
using libc::Accesses;

namespace {

// `kName` is a function like vfscanf.
template <libc::FunctionName kName>
int scans_file(Accesses call, FILE* stream, const char* format, va_list list) {
  const host::StreamCall held(stream);
  va_list targets;
  va_copy(targets, list);
  const int assigned =
      libc::real_function<kName, int(FILE*, const char*, va_list)>()(stream, format, list);
  libc::declare_scan_accesses(format, targets, assigned, call.caller);
  va_end(targets);
  return assigned;
}

template <typename Char>
void declare_line(Accesses call, long line) {
  if (line != 0) call.write_string(libc::pointer<Char>(line));
}

// For getline, whose first two words point at the buffer's address and size.
void declare_growing_line(Accesses call, const libc::Words& words, long length) {
  if (length < 0) return;
  call.read(libc::pointer(words[0]), sizeof(char*));
  call.read(libc::pointer(words[1]), sizeof(size_t));
  call.write(*libc::pointer<char*>(words[0]), length + 1);
}

}  // namespace

// The statements that follow `stream` declare the call's accesses, as in AFTER_REAL.
#define READS_FILE(name, stream, ...)                                   \
  FORWARD(name, [[maybe_unused]] const Accesses call{CALLER};           \
          const host::StreamCall held(reinterpret_cast<FILE*>(stream)); \
          const long result = real(); __VA_ARGS__; return result)
// Headers choose among these names, by the version of the language.
#define SCANS_FILE(prefix)                                                                    \
  WITH_AND_WITHOUT_LIST(prefix##scanf, prefix##vscanf, (const char* format),                  \
                        scans_file<#prefix "vfscanf">(call, stdin, format, list))             \
  WITH_AND_WITHOUT_LIST(prefix##fscanf, prefix##vfscanf, (FILE * stream, const char* format), \
                        scans_file<#prefix "vfscanf">(call, stream, format, list))

// clang-format off
SCANS_FILE()
SCANS_FILE(__isoc99_)
SCANS_FILE(__isoc23_)

READS_FILE(fgets, words[2], declare_line<char>(call, result))
READS_FILE(__fgets_chk, words[3], declare_line<char>(call, result))
READS_FILE(fgetws, words[2], declare_line<wchar_t>(call, result))
READS_FILE(__fgetws_chk, words[3], declare_line<wchar_t>(call, result))
READS_FILE(getline, words[2], declare_growing_line(call, words, result))
READS_FILE(getdelim, words[3], declare_growing_line(call, words, result))
READS_FILE(__getdelim, words[3], declare_growing_line(call, words, result))
READS_FILE(fread, words[3], call.write(libc::pointer(words[0]), result * words[1]))
READS_FILE(__fread_chk, words[4], call.write(libc::pointer(words[0]), result * words[2]))
READS_FILE(getchar, stdin)
READS_FILE(getwchar, stdin)
READS_FILE(fgetc, words[0])
READS_FILE(getc, words[0])
READS_FILE(_IO_getc, words[0])
READS_FILE(fgetwc, words[0])
READS_FILE(getwc, words[0])
READS_FILE(getw, words[0])
READS_FILE(ungetc, words[1])
READS_FILE(ungetwc, words[1])

AFTER_REAL(fgets_unlocked, declare_line<char>(call, result))
AFTER_REAL(__fgets_unlocked_chk, declare_line<char>(call, result))
AFTER_REAL(fread_unlocked, call.write(libc::pointer(words[0]), result * words[1]))
AFTER_REAL(__fread_unlocked_chk, call.write(libc::pointer(words[0]), result * words[2]))
// clang-format on
