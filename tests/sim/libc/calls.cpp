// Calls of the C library, each with the bytes of `text` that it reads and writes.
//
//   program --list           prints each call's name, and its two extents
//   program NAME r|w INDEX   makes the call while another thread reads or writes text[INDEX]
//   program NAME twice       makes it in two threads
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <cwchar>
#include <numeric>
#include <sstream>

alignas(16) char text[64] = "12 ab,cd";
char other[64] = "12 ax";
time_t moment = 86400;
thread_local volatile long kept;

namespace {

struct Call {
  const char* name;
  int touched;  // It touches text[touched - 1], and nothing after that.
  int written;  // The same for what it writes.
  void (*make)();
};

template <typename T>
void keep(T value) {
  // NOLINTNEXTLINE(google-readability-casting,bugprone-signed-char-misuse): pointers and numbers.
  kept = (long)value;
}

#define CALL(name, touched, written, ...)                       \
  Call {                                                        \
#name, touched, written, [] {                                 \
      [[maybe_unused]] char own[64] = "a b";                      \
      [[maybe_unused]] char* end = nullptr;                       \
      [[maybe_unused]] tm date = {.tm_mday = 1, .tm_year = 100};  \
      __VA_ARGS__;                                                \
      keep(own[0]);                                               \
    } \
  }

// NOLINTBEGIN: these are the unsafe functions that real programs call.
const Call kCalls[] = {
    CALL(strcpy, 6, 6, strcpy(text, other)),
    CALL(strcpy_of_literal, 11, 11, strcpy(text, "0123456789")),
    CALL(strcpy_from, 9, 0, strcpy(own, text)),
    CALL(stpcpy, 6, 6, keep(stpcpy(text, other))),
    CALL(strncpy, 20, 20, strncpy(text, "abc", 20)),
    CALL(strcat, 12, 12, strcat(text, "xyz")),
    CALL(strncat, 11, 11, strncat(text, other, 2)),
    CALL(memset, 24, 24, memset(text, 0, 24)),
    CALL(memcpy, 24, 24, memcpy(text, other, 24)),
    CALL(mempcpy, 24, 24, keep(mempcpy(text, other, 24))),
    CALL(memccpy, 3, 3, memccpy(text, other, ' ', 24)),
    CALL(bzero, 24, 24, bzero(text, 24)),
    CALL(std_fill, 24, 24, std::fill(text, text + 24, '\0')),
    CALL(std_copy, 24, 24, std::copy(other, other + 24, text)),
    CALL(wmemset, 12, 12, wmemset(reinterpret_cast<wchar_t*>(text), L'x', 3)),
    CALL(strdup, 9, 0, keep(strdup(text))),
    CALL(strndup, 4, 0, keep(strndup(text, 4))),
    CALL(strnlen, 4, 0, keep(strnlen(text, 4))),
    CALL(strcmp, 5, 0, keep(strcmp(text, other))),
    CALL(strcmp_with_literal, 2, 0, keep(strcmp(text, "1x"))),
    CALL(strncmp, 3, 0, keep(strncmp(text, other, 3))),
    CALL(strcasecmp, 6, 0, keep(strcasecmp(text, "12 AB"))),
    CALL(memcmp_of_a_word, 4, 0, keep(memcmp(text, other, 4) == 0)),
    CALL(strchr, 6, 0, keep(strchr(text, ','))),
    CALL(strchr_in_vain, 9, 0, keep(strchr(text, '!'))),
    CALL(strrchr, 9, 0, keep(strrchr(text, '1'))),
    CALL(strstr, 5, 0, keep(strstr(text, "ab"))),
    CALL(strspn, 3, 0, keep(strspn(text, "0123"))),
    CALL(memchr, 4, 0, keep(memchr(text, 'a', 40))),
    CALL(strtok_r, 3, 3, keep(strtok_r(text, " ", &end))),
    CALL(strsep, 6, 6, end = text, keep(strsep(&end, ","))),
    CALL(strtol, 3, 0, keep(strtol(text, &end, 10))),
    CALL(atoi, 3, 0, keep(atoi(text))),
    CALL(strtod, 3, 0, keep(strtod(text, nullptr))),
    CALL(sprintf, 5, 5, sprintf(text, "%d", 1234)),
    CALL(sprintf_of_literal, 7, 7, sprintf(text, "hello!")),
    CALL(snprintf_cut_short, 4, 4, keep(snprintf(text, 4, "%s", other))),
    CALL(string_after_numbers, 9, 0,
         keep(snprintf(own, 64, "%%%g%Lg%*d%s", 1.0, 2.0L, 2, 3, text))),
    CALL(string_with_precision, 2, 0, keep(snprintf(own, 64, "%-4.*s", 2, text))),
    CALL(string_by_position, 3, 0, keep(snprintf(own, 64, "%2$.3s%1$g", 1.0, text))),
    CALL(asprintf, 9, 0, keep(asprintf(&end, "%s", text))),
    CALL(sscanf_from, 9, 0, keep(sscanf(text, "%s", own))),
    CALL(sscanf_of_word, 3, 3, keep(sscanf(other, "%*d %[^]%]", text))),
    CALL(sscanf_of_short, 2, 2,
         keep(sscanf(other, "%hd%d", reinterpret_cast<short*>(text),
                     reinterpret_cast<int*>(text + 4)))),
    CALL(insert_into_stream, 8, 0, std::ostringstream() << std::string_view(text, 8)),
    CALL(strftime, 5, 5, strftime(text, 64, "%Y", &date)),
    CALL(ctime_r, 26, 26, ctime_r(&moment, text)),
    CALL(gmtime_r, 56, 56, gmtime_r(&moment, reinterpret_cast<tm*>(text))),

    CALL(strtok, 0, 0, keep(strtok(own, " "))),
    CALL(setenv, 0, 0, setenv("NAME", "value", 1)),
    CALL(drand48, 0, 0, keep(drand48())),
    CALL(localtime, 0, 0, keep(localtime(&moment))),
    CALL(gmtime, 0, 0, keep(gmtime(&moment))),
    CALL(ctime, 0, 0, keep(ctime(&moment))),
    CALL(asctime, 0, 0, keep(asctime(&date))),
    CALL(reentrant_forms, 0, 0, localtime_r(&moment, &date), keep(mktime(&date)),
         strftime(own, 64, "%c", &date), keep(strtok_r(own, " ", &end)), keep(strerror(2)),
         keep(rand())),
};
// NOLINTEND

void* make(void* call) {
  static_cast<const Call*>(call)->make();
  return nullptr;
}

}  // namespace

int main(int count, char** arguments) {
  for (const Call& call : kCalls) {
    if (count == 2) std::printf("%s %d %d\n", call.name, call.touched, call.written);
    if (std::strcmp(call.name, arguments[1]) != 0) continue;
    const int index = count > 3 ? std::atoi(arguments[3]) : 0;
    const char old = text[index];
    pthread_t thread = {};
    pthread_create(&thread, nullptr, make, const_cast<Call*>(&call));
    if (arguments[2][0] == 't') call.make();
    if (arguments[2][0] == 'r') keep(text[index]);
    if (arguments[2][0] == 'w') *static_cast<volatile char*>(text + index) = old;
    pthread_join(thread, nullptr);
  }
}
