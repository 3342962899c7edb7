#include "sim/report/escape.hpp"

#include <algorithm>
#include <cstdint>

namespace heddle::sim {
namespace {

// The length of the harmless character at the start of `text`, or 0.
size_t printable_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (const char letter : text.substr(1, length - 1)) {
    if ((letter & 0xc0) != 0x80) return 0;
    code = code << 6 | (letter & 0x3f);
  }
  const uint32_t least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0xa0;
  const bool reorders_text =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool is_no_character =
      (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= least && code <= 0x10ffff && !reorders_text && !is_no_character ? length : 0;
}

// The control characters in `kept` are left alone, and the characters in `quoted` get a backslash.
std::string escape(std::string_view text, std::string_view kept, std::string_view quoted) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result;
  while (!text.empty()) {
    const size_t length = kept.find(text[0]) != std::string_view::npos ? 1 : printable_length(text);
    if (length == 0) {
      const auto byte = static_cast<uint8_t>(text[0]);
      result += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    } else {
      if (quoted.find(text[0]) != std::string_view::npos) result += '\\';
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string shell_word(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  if (printable_line(word) != word) return "$'" + escape(word, "", "'\\") + "'";
  std::string result = "'";
  for (const char letter : word) result += letter == '\'' ? "'\\''" : std::string(1, letter);
  return result + "'";
}

}  // namespace

std::string printable(std::string_view text) {
  return escape(text, "\n\t", "");
}

std::string printable_line(std::string_view text) {
  return escape(text, "", "");
}

std::string markup_escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'";
  std::string result;
  for (const char letter : printable(text)) {
    if (kSpecial.find(letter) == std::string_view::npos) {
      result += letter;
    } else {
      result += "&#" + std::to_string(letter) + ";";
    }
  }
  return result;
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter == '\n'   ? "\\n"
              : letter == '\t' ? "\\t"
              : letter == '<'  ? "\\u003c"
                               : std::string(1, letter);
  }
  return result + '"';
}

std::string shell_command(std::span<const std::string> words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_word(word);
  return command;
}

}  // namespace heddle::sim
