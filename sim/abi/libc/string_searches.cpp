// The functions that measure, compare, search, split and parse strings. Each declares the part of
// its arguments that decides its answer.
#include <cctype>
#include <cstdlib>
#include <cstring>

#include "sim/abi/libc/accesses.hpp"

using namespace heddle::sim;
using libc::Accesses;
using libc::pointer;

// strtok's hidden state. Reports show this name.
constinit char* position_kept_by_strtok = nullptr;

namespace {

enum class Case : bool { kMatters, kIgnored };

// Both strings are read as far as their first difference.
template <typename Char, Case kCase = Case::kMatters>
void compares(Accesses call, const libc::Words& words, size_t limit = libc::kNoLimit) {
  const auto letter = [](long text, size_t index) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): it takes wchar_t for a signed char.
    const auto value = static_cast<std::make_unsigned_t<Char>>(pointer<Char>(text)[index]);
    return kCase == Case::kIgnored ? std::tolower(static_cast<int>(value))
                                   : static_cast<int>(value);
  };
  size_t count = 0;
  for (bool goes_on = true; goes_on && count < limit; ++count) {
    goes_on = letter(words[0], count) == letter(words[1], count) && letter(words[0], count) != 0;
  }
  call.read(pointer(words[0]), count * sizeof(Char));
  call.read(pointer(words[1]), count * sizeof(Char));
}

void compares_arrays(Accesses call, const libc::Words& words, size_t bytes) {
  call.read(pointer(words[0]), bytes);
  call.read(pointer(words[1]), bytes);
}

// A string is read to the end of a match of `matched` characters, or whole if there is none.
template <typename Char>
void searches_string(Accesses call, long text, long match, size_t matched = 1) {
  if (match == 0) return call.read_string(pointer<Char>(text));
  call.read(pointer(text), match - text + matched * sizeof(Char));
}

template <typename Char>
void searches_for_string(Accesses call, const libc::Words& words, long match) {
  call.read_string(pointer<Char>(words[1]));
  searches_string<Char>(call, words[0], match, libc::length_of(pointer<Char>(words[1])));
}

void searches_array(Accesses call, long array, size_t bytes, long match, size_t matched) {
  call.read(pointer(array), match == 0 ? bytes : match - array + matched);
}

// Cuts a token off the string at `*position`, as strtok_r and strsep do, by calling `cut`.
template <typename Cut>
char* cuts_token(Accesses call, char* start, const char* delimiters, char** position, Cut cut) {
  if (start == nullptr) {
    call.read(position, sizeof *position);
    start = *position;
  }
  if (start == nullptr) return cut();
  call.read_string(delimiters);
  call.write(position, sizeof *position);
  char* token = cut();
  const char* end = token != nullptr ? token + libc::length_of(token) : *position;
  call.read(start, end - start + 1);
  if (*position == end + 1) call.write(end, 1);  // A delimiter has become the terminator.
  return token;
}

// A number is read up to the first character that is no part of it. `rest` is the base, if any.
template <libc::FunctionName kName, typename Number, typename... Rest>
Number parses(Accesses call, const char* text, char** end, Rest... rest) {
  char* stop = const_cast<char*>(text);
  const Number number =
      libc::real_function<kName, Number(const char*, char**, Rest...)>()(text, &stop, rest...);
  const int error = errno;
  call.read(text, stop - text + 1);
  if (end != nullptr) {
    call.write(end, sizeof *end);
    *end = stop;
  }
  errno = error;
  return number;
}

}  // namespace

HEDDLE_EXPORT int memcmp(const void* first, const void* second, size_t bytes) noexcept {
  const Accesses call = {CALLER};
  call.read(first, bytes);
  call.read(second, bytes);
  return REAL(memcmp)(first, second, bytes);
}

HEDDLE_EXPORT size_t strlen(const char* text) noexcept {
  const size_t length = libc::length_of(text);
  Accesses{CALLER}.read(text, length + 1);
  return length;
}

HEDDLE_EXPORT char* strtok(char* text, const char* delimiters) noexcept {
  return cuts_token({CALLER}, text, delimiters, &position_kept_by_strtok,
                    [&] { return REAL(strtok_r)(text, delimiters, &position_kept_by_strtok); });
}

HEDDLE_EXPORT char* strtok_r(char* text, const char* delimiters, char** position) noexcept {
  return cuts_token({CALLER}, text, delimiters, position,
                    [&] { return REAL(strtok_r)(text, delimiters, position); });
}

HEDDLE_EXPORT char* strsep(char** position, const char* delimiters) noexcept {
  return cuts_token({CALLER}, nullptr, delimiters, position,
                    [&] { return REAL(strsep)(position, delimiters); });
}

// The C library's headers may rename these or define them inline, so ours have other C++ names.
#define PARSER(Number, name, parameters, ...)               \
  HEDDLE_EXPORT Number heddle_##name parameters asm(#name); \
  Number heddle_##name parameters {                         \
    return __VA_ARGS__;                                     \
  }
#define INTEGER_PARSER(name)                                   \
  PARSER(long, name, (const char* text, char** end, int base), \
         parses<#name, long>({CALLER}, text, end, base))
// glibc 2.38 added the second form, which also takes binary numbers.
#define INTEGER_PARSERS(name) INTEGER_PARSER(name) INTEGER_PARSER(__isoc23_##name)
#define FLOAT_PARSER(Number, name) \
  PARSER(Number, name, (const char* text, char** end), parses<#name, Number>({CALLER}, text, end))

// clang-format off
INTEGER_PARSERS(strtol)
INTEGER_PARSERS(strtoll)
INTEGER_PARSERS(strtoul)
INTEGER_PARSERS(strtoull)
INTEGER_PARSERS(strtoimax)
INTEGER_PARSERS(strtoumax)
FLOAT_PARSER(float, strtof)
FLOAT_PARSER(double, strtod)
FLOAT_PARSER(long double, strtold)
PARSER(long, atoi, (const char* text), parses<"strtol", long>({CALLER}, text, nullptr, 10))
PARSER(long, atol, (const char* text), parses<"strtol", long>({CALLER}, text, nullptr, 10))
PARSER(long, atoll, (const char* text), parses<"strtol", long>({CALLER}, text, nullptr, 10))
PARSER(double, atof, (const char* text), parses<"strtod", double>({CALLER}, text, nullptr))

BEFORE_REAL(strnlen, call.read_string(pointer(words[0]), words[1]))
BEFORE_REAL(wcslen, call.read_string(pointer<wchar_t>(words[0])))
BEFORE_REAL(wcsnlen, call.read_string(pointer<wchar_t>(words[0]), words[1]))

BEFORE_REAL(bcmp, compares_arrays(call, words, words[2]))
BEFORE_REAL(__memcmpeq, compares_arrays(call, words, words[2]))
BEFORE_REAL(wmemcmp, compares_arrays(call, words, words[2] * sizeof(wchar_t)))
BEFORE_REAL(strcmp, compares<char>(call, words))
BEFORE_REAL(strcoll, compares<char>(call, words))
BEFORE_REAL(strverscmp, compares<char>(call, words))
BEFORE_REAL(strncmp, compares<char>(call, words, words[2]))
BEFORE_REAL(strcasecmp, compares<char, Case::kIgnored>(call, words))
BEFORE_REAL(strncasecmp, compares<char, Case::kIgnored>(call, words, words[2]))
BEFORE_REAL(wcscmp, compares<wchar_t>(call, words))
BEFORE_REAL(wcsncmp, compares<wchar_t>(call, words, words[2]))

AFTER_REAL(strchr, searches_string<char>(call, words[0], result))
AFTER_REAL(index, searches_string<char>(call, words[0], result))
AFTER_REAL(strchrnul, searches_string<char>(call, words[0], result))
AFTER_REAL(rawmemchr, searches_string<char>(call, words[0], result))
AFTER_REAL(wcschr, searches_string<wchar_t>(call, words[0], result))
BEFORE_REAL(strrchr, call.read_string(pointer(words[0])))
BEFORE_REAL(rindex, call.read_string(pointer(words[0])))
BEFORE_REAL(wcsrchr, call.read_string(pointer<wchar_t>(words[0])))
AFTER_REAL(strstr, searches_for_string<char>(call, words, result))
AFTER_REAL(strcasestr, searches_for_string<char>(call, words, result))
AFTER_REAL(wcsstr, searches_for_string<wchar_t>(call, words, result))
AFTER_REAL(strpbrk, searches_string<char>(call, words[0], result);
                    call.read_string(pointer(words[1])))
AFTER_REAL(strspn, call.read(pointer(words[0]), result + 1); call.read_string(pointer(words[1])))
AFTER_REAL(strcspn, call.read(pointer(words[0]), result + 1); call.read_string(pointer(words[1])))

AFTER_REAL(memchr, searches_array(call, words[0], words[2], result, 1))
AFTER_REAL(wmemchr, searches_array(call, words[0], words[2] * sizeof(wchar_t), result,
                                   sizeof(wchar_t)))
AFTER_REAL(memmem, searches_array(call, words[0], words[1], result, words[3]);
                   call.read(pointer(words[2]), words[3]))
AFTER_REAL(memrchr, const long lowest = std::max(result, words[0]);
                    call.read(pointer(lowest), words[0] + words[2] - lowest))
// clang-format on
