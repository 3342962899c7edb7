#include "sim/report/unseen.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/units.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/places.hpp"

namespace heddle::sim {
namespace {

// The names, of which a long list shows only the first, and then `tail` if there is one.
std::string list_of_names(const std::vector<std::string>& names, const std::string& tail = "") {
  constexpr size_t kMostNames = 12;
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  for (size_t index = 0; index < std::min(names.size(), kMostNames); ++index) add(names[index]);
  if (names.size() > kMostNames) {
    add(fmt::format("{} more that --json lists", names.size() - kMostNames));
  }
  if (!tail.empty()) add(tail);
  return printable_line(text);
}

// "scale<float>" for "void scale<float>(float*, int)".
std::string without_signature(std::string_view kernel) {
  constexpr size_t kLongestName = 80;
  if (kernel.starts_with("void ")) kernel.remove_prefix(5);
  for (int depth = 0; kernel.ends_with(')') || (depth > 0 && !kernel.empty());) {
    depth += kernel.back() == ')' ? 1 : kernel.back() == '(' ? -1 : 0;
    kernel.remove_suffix(1);
    if (depth == 0) break;
  }
  return std::string(kernel.substr(0, kLongestName)) + (kernel.size() > kLongestName ? "..." : "");
}

std::string describe_missing_probes(const Report& report) {
  if (report.coverage.steps != 0 && !report.coverage.host_probes) {
    return fmt::format(
        "{} has no probes, so its loads, stores and atomics on the host were not checked. Build it "
        "with `heddle c++` or `heddle nvcc`.",
        report.program.empty() ? "The program" : printable_line(program_name(report)));
  }
  std::vector<std::string> names;
  for (const UnprobedCode& code : report.unseen.without_probes) {
    names.push_back(code.source.empty() ? code.module : code.source + " in " + code.module);
  }
  const size_t libraries = report.unseen.libraries_without_probes.size();
  if (names.empty() && libraries == 0) return "";
  const std::string count =
      fmt::format("{} system {}", libraries, libraries == 1 ? "library" : "libraries");
  return fmt::format("Code without probes, whose loads, stores and atomics were not checked: {}.{}",
                     list_of_names(names, libraries == 0 ? "" : count),
                     names.empty() ? "" : " Build yours with `heddle c++` or `heddle nvcc`.");
}

std::string describe_stripped(const Report& report) {
  if (report.unseen.stripped.empty()) return "";
  return fmt::format("Stripped of symbols, so that parts without probes cannot be told: {}.",
                     list_of_names(report.unseen.stripped));
}

std::string describe_failed_calls(const Report& report) {
  std::vector<std::string> calls;
  for (const FailedCall& failed : report.unseen.failed_calls) {
    const std::string place =
        place_of(failed.file.empty() ? failed.function : "", failed.file, failed.line);
    calls.push_back(
        fmt::format("{} ({}{}{})", failed.call, failed.error, place.empty() ? "" : " at ", place));
  }
  return calls.empty() ? "" : fmt::format("CUDA calls that failed: {}.", list_of_names(calls));
}

std::string describe_kernels(const Report& report) {
  const uint64_t of_libraries = report.unseen.unlaunched_library_kernels;
  std::vector<std::string> names = report.unseen.unlaunched_kernels;
  if (names.empty() && of_libraries == 0) return "";
  for (std::string& name : names) name = without_signature(name);
  const std::string count = format_count(of_libraries, "library kernel");
  return fmt::format("Kernels never launched: {}.{}",
                     list_of_names(names, of_libraries == 0 ? "" : count),
                     report.coverage.launches == 0 ? " No kernel ran at all." : "");
}

std::string describe_threads(const Report& report) {
  if (report.unseen.running_threads.empty()) return "";
  return fmt::format("Threads still running at exit, whose remaining work was not checked: {}.",
                     list_of_names(report.unseen.running_threads));
}

}  // namespace

std::vector<std::string> describe_unseen(const Report& report) {
  if (report.skipped()) return {};
  std::vector<std::string> lines = {describe_missing_probes(report), describe_stripped(report),
                                    describe_failed_calls(report)};
  // A program that was stopped might yet have launched its kernels and joined its threads.
  if (report.passed()) {
    lines.insert(lines.end(), {describe_kernels(report), describe_threads(report)});
  }
  std::erase(lines, "");
  return lines;
}

}  // namespace heddle::sim
