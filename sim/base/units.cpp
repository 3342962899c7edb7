#include "sim/base/units.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

namespace heddle::sim {
namespace {

struct Unit {
  std::string_view spellings;  // Each between spaces.
  long double factor;
};

constexpr std::array<Unit, 5> kSizeUnits = {{{"  b byte bytes ", 1},
                                             {" k kb kib ki ", 0x1p10},
                                             {" m mb mib mi ", 0x1p20},
                                             {" g gb gib gi ", 0x1p30},
                                             {" t tb tib ti ", 0x1p40}}};
constexpr std::array<Unit, 4> kTimeUnits = {{{" ms ", 0.001L},
                                             {"  s sec secs second seconds ", 1},
                                             {" m min mins minute minutes ", 60},
                                             {" h hr hour hours ", 3600}}};
constexpr std::array<Unit, 3> kCountUnits = {{{"  ", 1}, {" k ", 1e3}, {" m ", 1e6}}};

std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// Lower case, without separators of thousands. "1,5" is left alone: it may mean one and a half.
std::string normalise(std::string_view text) {
  std::string result;
  for (size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    if ((letter == ',' || letter == '_') && index > 0) {
      size_t digits = 0;
      while (index + 1 + digits < text.size() && is_digit(text[index + 1 + digits])) ++digits;
      if (digits == 3) continue;
    }
    result += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return result;
}

std::optional<long double> parse_quantity(std::string_view typed, std::span<const Unit> units) {
  const std::string text = normalise(trim(typed));
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.')) return std::nullopt;
  long double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  const std::string_view spelling = trim(rest);
  if (spelling.find(' ') != std::string_view::npos) return std::nullopt;
  for (const Unit& unit : units) {
    if (unit.spellings.find(fmt::format(" {} ", spelling)) == std::string_view::npos) continue;
    if (number * unit.factor < 0x1p63) return number * unit.factor;
  }
  return std::nullopt;
}

}  // namespace

uint64_t parse_size(std::string_view text) {
  const auto bytes = parse_quantity(text, kSizeUnits);
  if (!bytes) {
    throw InputError(fmt::format(
        "'{}' is not a size. Write a number and a unit, such as 512MiB, 16GiB or 1.5G", text));
  }
  return static_cast<uint64_t>(*bytes);
}

double parse_seconds(std::string_view text) {
  const auto seconds = parse_quantity(text, kTimeUnits);
  if (!seconds || *seconds <= 0) {
    throw InputError(fmt::format(
        "'{}' is not a time. Write a positive number and a unit, such as 90s, 5m or 2h", text));
  }
  return static_cast<double>(*seconds);
}

uint64_t parse_count(std::string_view text) {
  const auto count = parse_quantity(text, kCountUnits);
  if (!count || *count < 1 || std::fabs(*count - std::round(*count)) > 1e-6) {
    throw InputError(fmt::format(
        "'{}' is not a count. Write a whole number of at least 1, such as 1000 or 10k", text));
  }
  return static_cast<uint64_t>(std::round(*count));
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1024) return format_count(bytes, "byte");
  constexpr std::array<std::string_view, 6> kNames = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; value >= 1024; ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : 1, kNames[unit]);
}

std::string format_count(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t place = digits.size(); place > 3; place -= 3) digits.insert(place - 3, ",");
  const char* plural = noun.ends_with("s") || noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : plural);
}

}  // namespace heddle::sim
