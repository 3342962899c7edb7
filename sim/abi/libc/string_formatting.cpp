// sprintf's and sscanf's families, which format into a string and parse one.
#include <cstdarg>

#include "sim/abi/libc/accesses.hpp"
#include "sim/abi/libc/formats.hpp"

using namespace heddle::sim;
using libc::Accesses;

namespace {

// The result of printing `length` characters into a buffer with room for `room`.
template <typename Char>
int wrote_into(Accesses call, Char* buffer, size_t room, int length) {
  if (length >= 0) call.write(buffer, std::min(length + size_t{1}, room) * sizeof(Char));
  return length;
}

// `kName` is a function like vsnprintf, and `others` are its arguments between buffer and format.
template <libc::FunctionName kName, typename Char, typename... Others>
int prints(Accesses call, Char* buffer, size_t room, const Char* format, va_list list,
           Others... others) {
  if constexpr (std::is_same_v<Char, char>) {
    libc::declare_format_accesses(format, list, call.caller);
  } else {
    call.read_string(format);
  }
  const auto real = libc::real_function<kName, int(Char*, Others..., const Char*, va_list)>();
  return wrote_into(call, buffer, room, real(buffer, others..., format, list));
}

template <libc::FunctionName kName, typename... Others>
int prints_to_new_block(Accesses call, char** block, const char* format, va_list list,
                        Others... others) {
  libc::declare_format_accesses(format, list, call.caller);
  call.write(block, sizeof *block);
  const auto real = libc::real_function<kName, int(char**, Others..., const char*, va_list)>();
  const int length = real(block, others..., format, list);
  return wrote_into(call, *block, libc::kNoLimit, length);
}

template <libc::FunctionName kName>
int scans(Accesses call, const char* text, const char* format, va_list list) {
  call.read_string(text);  // glibc measures all of it first.
  va_list targets;
  va_copy(targets, list);
  const int assigned =
      libc::real_function<kName, int(const char*, const char*, va_list)>()(text, format, list);
  libc::declare_scan_accesses(format, targets, assigned, call.caller);
  va_end(targets);
  return assigned;
}

}  // namespace

// clang-format off
WITH_AND_WITHOUT_LIST(sprintf, vsprintf, (char* to, const char* format),
    prints<"vsprintf">(call, to, libc::kNoLimit, format, list))
WITH_AND_WITHOUT_LIST(__sprintf_chk, __vsprintf_chk,
    (char* to, int level, size_t size, const char* format),
    prints<"__vsprintf_chk">(call, to, libc::kNoLimit, format, list, level, size))
WITH_AND_WITHOUT_LIST(snprintf, vsnprintf, (char* to, size_t room, const char* format),
    prints<"vsnprintf">(call, to, room, format, list, room))
WITH_AND_WITHOUT_LIST(__snprintf_chk, __vsnprintf_chk,
    (char* to, size_t room, int level, size_t size, const char* format),
    prints<"__vsnprintf_chk">(call, to, room, format, list, room, level, size))
WITH_AND_WITHOUT_LIST(swprintf, vswprintf, (wchar_t* to, size_t room, const wchar_t* format),
    prints<"vswprintf">(call, to, room, format, list, room))
WITH_AND_WITHOUT_LIST(__swprintf_chk, __vswprintf_chk,
    (wchar_t* to, size_t room, int level, size_t size, const wchar_t* format),
    prints<"__vswprintf_chk">(call, to, room, format, list, room, level, size))
WITH_AND_WITHOUT_LIST(asprintf, vasprintf, (char** block, const char* format),
    prints_to_new_block<"vasprintf">(call, block, format, list))
WITH_AND_WITHOUT_LIST(__asprintf_chk, __vasprintf_chk,
    (char** block, int level, const char* format),
    prints_to_new_block<"__vasprintf_chk">(call, block, format, list, level))

WITH_AND_WITHOUT_LIST(sscanf, vsscanf, (const char* text, const char* format),
    scans<"vsscanf">(call, text, format, list))
WITH_AND_WITHOUT_LIST(__isoc99_sscanf, __isoc99_vsscanf, (const char* text, const char* format),
    scans<"__isoc99_vsscanf">(call, text, format, list))
WITH_AND_WITHOUT_LIST(__isoc23_sscanf, __isoc23_vsscanf, (const char* text, const char* format),
    scans<"__isoc23_vsscanf">(call, text, format, list))

// The first may return a constant string, and leave the buffer alone.
AFTER_REAL(strerror_r, if (result == words[1]) call.write_string(libc::pointer(result), words[2]))
AFTER_REAL(__xpg_strerror_r, call.write_string(libc::pointer(words[1]), words[2]))
// clang-format on
