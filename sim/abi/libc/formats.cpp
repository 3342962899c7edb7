#include "sim/abi/libc/formats.hpp"

#include <alloca.h>
#include <printf.h>

#include <optional>
#include <span>

#include "sim/abi/libc/accesses.hpp"

namespace heddle::sim::libc {
namespace {

// Walks along a format string. It calls no string function, since those would declare accesses.
class FormatCursor {
 public:
  explicit FormatCursor(const char* format) : next_(format) {}

  // Moves to just after the next '%'. False at the end of the format.
  bool find_conversion() {
    skip_to('%');
    return take('%');
  }

  bool take(char letter) { return *next_ == letter && *next_++ != 0; }
  char take_letter() { return *next_ != 0 ? *next_++ : '\0'; }
  bool take_any(std::string_view letters) {
    return std::ranges::any_of(letters, [&](char letter) { return take(letter); });
  }
  void skip_to(char letter) {
    while (*next_ != 0 && *next_ != letter) ++next_;
  }

  std::optional<size_t> take_number() {
    std::optional<size_t> number;
    while (*next_ >= '0' && *next_ <= '9') number = number.value_or(0) * 10 + (*next_++ - '0');
    return number;
  }

  // The index of the argument that "3$" names.
  std::optional<size_t> take_position() {
    const char* start = next_;
    const std::optional<size_t> number = take_number();
    if (number && take('$')) return *number - 1;
    next_ = start;
    return std::nullopt;
  }

  enum class Length : uint8_t { kChar, kShort, kPlain, kLong, kLongest };

  Length take_length() {
    if (take('h')) return take('h') ? Length::kChar : Length::kShort;
    if (take('l')) return take('l') ? Length::kLongest : Length::kLong;
    if (take_any("Lq")) return Length::kLongest;
    return take_any("jzZt") ? Length::kLong : Length::kPlain;
  }

  // The index of the argument at that position, or else of the next one in turn.
  size_t argument(std::optional<size_t> position) { return position ? *position : arguments_++; }

 private:
  const char* next_;
  size_t arguments_ = 0;
};

using Length = FormatCursor::Length;

size_t integer_bytes(Length length) {
  return std::min(size_t{1} << static_cast<int>(length), sizeof(long));
}

size_t float_bytes(Length length) {
  if (length == Length::kLongest) return sizeof(long double);
  return length == Length::kLong ? sizeof(double) : sizeof(float);
}

// Puts the integers and pointers among printf's arguments in `words`, and steps over the others.
void fetch_arguments(const char* format, va_list arguments, std::span<long> words) {
  const std::span types(static_cast<int*>(alloca(words.size() * sizeof(int))), words.size());
  std::ranges::fill(types, PA_INT);
  parse_printf_format(format, types.size(), types.data());
  va_list rest;
  va_copy(rest, arguments);
  for (size_t index = 0; index < words.size(); ++index) {
    words[index] = 0;
    // NOLINTBEGIN(bugprone-branch-clone): the types differ.
    if (types[index] == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) {
      va_arg(rest, long double);
    } else if (types[index] == PA_DOUBLE) {
      va_arg(rest, double);
    } else {
      words[index] = va_arg(rest, long);
    }
    // NOLINTEND(bugprone-branch-clone)
  }
  va_end(rest);
}

// All of scanf's arguments are pointers.
char* scan_target(va_list arguments, size_t index) {
  va_list rest;
  va_copy(rest, arguments);
  char* target = nullptr;
  for (size_t taken = 0; taken <= index; ++taken) target = va_arg(rest, char*);
  va_end(rest);
  return target;
}

void declare_scanned(Accesses call, char* target, char letter, Length length, size_t width) {
  const bool wide = length == Length::kLong || letter == 'C' || letter == 'S';
  const auto is_among = [&](std::string_view letters) {
    return std::ranges::count(letters, letter) != 0;
  };
  if (is_among("sS[")) {
    wide ? call.write_string(reinterpret_cast<wchar_t*>(target)) : call.write_string(target);
  } else if (is_among("cC")) {
    call.write(target, width * (wide ? sizeof(wchar_t) : 1));
  } else if (is_among("aAeEfFgG")) {
    call.write(target, float_bytes(length));
  } else {
    call.write(target, letter == 'p' ? sizeof(void*) : integer_bytes(length));
  }
}

}  // namespace

void declare_format_accesses(const char* format, va_list arguments, Address caller) {
  if (inside_simulator() || format == nullptr) return;
  const Accesses call = {caller};
  call.read_string(format);
  const size_t count = parse_printf_format(format, 0, nullptr);
  if (count == 0) return;
  const std::span words(static_cast<long*>(alloca(count * sizeof(long))), count);
  fetch_arguments(format, arguments, words);

  FormatCursor cursor(format);
  const auto take_word = [&](std::optional<size_t> position) {
    const size_t index = cursor.argument(position);
    return index < count ? words[index] : 0;
  };
  while (cursor.find_conversion()) {
    const std::optional<size_t> position = cursor.take_position();
    while (cursor.take_any("-+ #0'I")) {
    }
    if (cursor.take('*')) take_word(cursor.take_position());
    cursor.take_number();
    long precision = -1;
    if (cursor.take('.')) {
      precision = cursor.take('*') ? static_cast<int>(take_word(cursor.take_position()))
                                   : static_cast<long>(cursor.take_number().value_or(0));
    }
    const Length length = cursor.take_length();
    const char letter = cursor.take_letter();
    if (letter == '%' || letter == 'm') continue;
    const long word = take_word(position);
    if (word == 0) continue;  // glibc prints "(null)".
    const size_t limit = precision < 0 ? kNoLimit : precision;
    if (letter == 'S' || (letter == 's' && length == Length::kLong)) {
      call.read_string(pointer<wchar_t>(word), limit);
    } else if (letter == 's') {
      call.read_string(pointer(word), limit);
    } else if (letter == 'n') {
      call.write(pointer(word), integer_bytes(length));
    }
  }
}

void declare_scan_accesses(const char* format, va_list arguments, int assigned, Address caller) {
  if (inside_simulator()) return;
  const Accesses call = {caller};
  call.read_string(format);
  // The result does not show whether a `%n` after the last assignment was reached.
  for (FormatCursor cursor(format); assigned > 0 && cursor.find_conversion();) {
    const std::optional<size_t> position = cursor.take_position();
    bool discards = false;
    while (cursor.take_any("'I") || (!discards && (discards = cursor.take('*')))) {
    }
    const size_t width = cursor.take_number().value_or(1);
    const bool allocates = cursor.take('m');
    const Length length = cursor.take_length();
    const char letter = cursor.take_letter();
    if (letter == '[') {
      cursor.take('^');
      cursor.take(']');  // In the first place, it is a member of the set.
      cursor.skip_to(']');
    }
    if (discards || letter == '%') continue;
    char* target = scan_target(arguments, cursor.argument(position));
    declare_scanned(call, target, allocates ? 'p' : letter, length, width);
    assigned -= letter == 'n' ? 0 : 1;
  }
}

}  // namespace heddle::sim::libc
