#include "sim/worker/behavior.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "sim/host/memory.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;
using host::Effect;

constexpr uint64_t kMostFileBytes = 64 << 20;  // In all files of an execution.

std::map<std::string, std::string> read_files(const std::string& folder) {
  std::map<std::string, std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (fs::is_regular_file(entry->symlink_status(error))) files[entry->path()];
  }
  uint64_t left = kMostFileBytes;
  for (auto& [path, bytes] : files) {
    const int file = open(path.c_str(), O_RDONLY);
    if (file < 0) continue;
    bytes.resize(std::min<uint64_t>(fs::file_size(path, error), left));
    bytes.resize(std::max<ssize_t>(0, read(file, bytes.data(), bytes.size())));
    left -= bytes.size();
    close(file);
  }
  return files;
}

// Whether the two bytes differ only in high bits that were never written. All eight are such bits
// in padding, and fewer beside a bit field.
bool is_copy_of_fill(uint8_t original, uint8_t twin, uint8_t fill) {
  for (unsigned unwritten = 0xff; (unwritten & 0xff) != 0; unwritten <<= 1) {
    if ((original & unwritten) == 0 && twin == (original | (fill & unwritten))) return true;
  }
  return false;
}

// The byte that two digits at `index` stand for, if they are part of a dump like "<7B-00 00-00>".
// GoogleTest describes so every parameter that it cannot print, with its padding.
std::optional<uint8_t> dumped_byte(std::string_view text, size_t index) {
  const auto is_among = [&](size_t place, std::string_view letters) {
    return place < text.size() && letters.find(text[place]) != std::string_view::npos;
  };
  const bool is_joined = is_among(index - 1, "-") || is_among(index + 2, "-");
  if (!is_joined || !is_among(index - 1, "-<; ") || !is_among(index + 2, "->& "))
    return std::nullopt;
  uint8_t byte = 0;
  const char* end = &text[index + 2];
  return std::from_chars(&text[index], end, byte, 16).ptr == end ? std::optional(byte)
                                                                 : std::nullopt;
}

bool is_same_data(std::string_view original, std::string_view twin, uint8_t fill) {
  if (original == twin) return true;
  if (original.size() != twin.size()) return false;
  const auto dumps_fill = [&](size_t index) {
    const std::optional<uint8_t> left = dumped_byte(original, index);
    const std::optional<uint8_t> right = dumped_byte(twin, index);
    return left && right && is_copy_of_fill(*left, *right, fill);
  };
  for (size_t index = 0; index < twin.size(); ++index) {
    if (original[index] != twin[index] && !is_copy_of_fill(original[index], twin[index], fill) &&
        !dumps_fill(index) && !dumps_fill(index - 1)) {
      return false;
    }
  }
  return true;
}

bool has_kind(const Behavior& behavior, Kind kind) {
  return std::ranges::any_of(behavior.causes, [&](Cause cause) { return kind_of(cause) == kind; });
}

std::optional<Effect> difference_in_findings(const Behavior& original, const Behavior& twin) {
  if (original.causes == twin.causes) {
    // A null pointer and a wild one crash alike, but after loads from different addresses.
    const bool crashed_elsewhere =
        has_kind(original, Kind::kCrash) && original.host.last_load != twin.host.last_load;
    return crashed_elsewhere ? std::optional(Effect::kOtherFailure) : std::nullopt;
  }
  if (has_kind(twin, Kind::kUninitialized) && !has_kind(original, Kind::kUninitialized)) {
    return Effect::kDeviceUse;
  }
  return original.causes.empty() ? Effect::kFailure : Effect::kOtherFailure;
}

}  // namespace

HostTrace HostTrace::collect(double seconds) {
  return {host::access_digest(), host::rough_access_count(), host::last_probed_load(),
          host::fill_counts(), seconds};
}

Behavior::Behavior(const Execution& execution, HostTrace host, std::string output,
                   const std::string& private_folder)
    : steps(execution.statistics.steps),
      trace_hash(execution.trace_hash),
      host(host),
      output(std::move(output)),
      files(read_files(private_folder)) {
  for (const RecordedFinding& finding : execution.findings) causes.push_back(finding.cause);
  left_schedule =
      std::erase(causes, Cause::kReplayDiverged) + std::erase(causes, Cause::kStalled) != 0;
}

std::set<Effect> differences(const Behavior& original, const Behavior& twin, uint8_t fill) {
  // It was stopped there, so the rest tells nothing.
  if (twin.left_schedule) return {Effect::kCourse};
  std::set<Effect> effects;
  if (const std::optional<Effect> effect = difference_in_findings(original, twin)) {
    effects.insert(*effect);
  }
  if (!is_same_data(original.output, twin.output, fill)) effects.insert(Effect::kOutput);
  const auto is_same_file = [&](const auto& left, const auto& right) {
    return left.first == right.first && is_same_data(left.second, right.second, fill);
  };
  if (!std::ranges::equal(original.files, twin.files, is_same_file)) effects.insert(Effect::kFile);
  if (original.trace_hash != twin.trace_hash || original.host.accesses != twin.host.accesses) {
    effects.insert(Effect::kCourse);
  }
  return effects;
}

}  // namespace heddle::sim
