#include "sim/cli/run/shard_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <set>

#include "sim/base/input_error.hpp"
#include "sim/cli/files.hpp"
#include "sim/report/escape.hpp"
#include "sim/report/formats/formats.hpp"
#include "sim/report/json.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

// Whether this shard's is the only shard number in the name. Then no other shard keeps that name,
// whereas "night-2026-01-02" has the numbers of two.
bool names_only(const std::string& name, const Share& share) {
  std::set<uint64_t> shards;
  const char* const end = name.data() + name.size();
  for (const char* next = name.data(); next < end;) {
    uint64_t number = share.count;
    next = std::max(next + 1, std::from_chars(next, end, number).ptr);
    if (number < share.count) shards.insert(number);
  }
  return shards == std::set{share.index};
}

void add_shard_number(std::string& path, const Share& share) {
  if (is_stream(path)) return;
  fs::path file = path;
  path = file.replace_extension(std::to_string(share.index) + file.extension().string());
}

// Of the report in that file, if it is a shard's.
std::optional<Campaign> campaign_in(const std::string& path) {
  if (is_stream(path)) return std::nullopt;
  try {
    const std::string text = read_text_file(path);
    return text.starts_with('{') ? report_from_json(text).campaign : campaign_in_junit(text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void name_files_for_shard(Options& options) {
  for (std::string* path : options.outputs.named()) {
    if (path->find("{shard}") != std::string::npos) {
      boost::replace_all(*path, "{shard}", std::to_string(options.share.index));
    } else if (options.is_launched && !names_only(fs::path(*path).filename(), options.share)) {
      add_shard_number(*path, options.share);
    }
  }
}

Descriptor avoid_files_of_other_shards(Options& options) {
  Outputs& outputs = options.outputs;
  const Share& share = options.share;
  const std::string report = outputs.json.empty() ? outputs.junit : outputs.json;
  if (share.count == 1 || options.is_launched || report.empty()) return Descriptor();
  Descriptor folder(open(fs::absolute(report).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  flock(folder.get(), LOCK_EX);
  const std::optional<Campaign> other = campaign_in(report);
  if (!other || other->shards != share.count || other->covered.size() != 1 ||
      other->covered[0] == share.index) {
    return folder;
  }
  for (std::string* path : outputs.named()) add_shard_number(*path, share);
  fmt::print(stderr, "heddle: {} is the report of shard {}, so this one goes to {}.\n",
             printable_line(report), other->covered[0],
             printable_line(outputs.json.empty() ? outputs.junit : outputs.json));
  return folder;
}

}  // namespace heddle::sim
