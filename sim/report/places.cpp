#include "sim/report/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "sim/report/escape.hpp"

namespace heddle::sim {
namespace {

constexpr size_t kLongestExcerpt = 200;

// A function's name without its parameters and template arguments, which can run to pages.
std::string short_name(std::string_view function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string result;
  int depth = 0;
  for (size_t index = 0; index < function.size(); ++index) {
    if (function.substr(index).starts_with(kAnonymous)) {
      index += kAnonymous.size() - 1;
    } else if (depth == 0 && result.ends_with("operator")) {
      const size_t length = function.substr(index).starts_with("()")
                                ? 2
                                : std::max<size_t>(1, function.substr(index).find('('));
      result += function.substr(index, length);
      index += std::min(length, function.size()) - 1;
    } else if (function[index] == '<' || function[index] == '(') {
      ++depth;
    } else if (depth > 0 && (function[index] == '>' || function[index] == ')')) {
      --depth;
    } else if (depth == 0) {
      result += function[index];
    }
  }
  if (result.ends_with(" const")) result.resize(result.size() - 6);
  // A template's name begins with its return type.
  return result.substr(result.rfind(' ', result.find("operator")) + 1);
}

}  // namespace

std::string place_of(const std::string& function, const std::string& file, int line) {
  std::error_code error;
  const std::string here = std::filesystem::current_path(error).string() + "/";
  const std::string name = short_name(function);
  if (file.empty()) return printable_line(name);
  return printable_line(fmt::format("{}:{}{}{}",
                                    file.starts_with(here) ? file.substr(here.size()) : file, line,
                                    name.empty() ? "" : " in ", name));
}

std::string program_name(const Report& report) {
  return report.program.empty() ? "program"
                                : report.program[0].substr(report.program[0].rfind('/') + 1);
}

std::string source_line(const std::string& file, int line) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return "";
  std::ifstream in(file);
  std::string text;
  for (int number = 1; number <= line; ++number) {
    if (!std::getline(in, text)) return "";
  }
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t")), kLongestExcerpt);
}

}  // namespace heddle::sim
