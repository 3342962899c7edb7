#include "sim/cli/run/replay_file.hpp"

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "sim/protocol/fields.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kReplayFormat = 1;

}  // namespace

void fields(auto& field, Surroundings::Variable& variable) {
  field("name", variable.name);
  field("value", variable.value);
}

void fields(auto& field, Surroundings& surroundings) {
  field("name", surroundings.name);
  field("directory", surroundings.directory);
  field("executable", surroundings.executable);
  field("build", surroundings.build);
  field("environment", surroundings.environment);
}

void fields(auto& field, ReplayFile& file) {
  field("version", file.version);
  field("kind", file.kind);
  field("trace_hash", file.trace_hash);
  field("program", file.program);
  field("directory", file.directory);
  field("options", file.options);
  field("suppressions", file.suppressions);
  field("input", file.input);
  field("surroundings", file.surroundings);
  field("seed", file.seed);
  field("steps", file.steps);
}

std::string to_json(ReplayFile file) {
  if (file.input) file.input = boost::algorithm::hex_lower(*file.input);
  json::Value value = {{"format", kReplayFormat}};
  value.update(json::encode(file));
  return json::print_exactly(std::move(value)) + "\n";
}

bool fit_in_report(const std::vector<std::string>& words) {
  return std::ranges::all_of(words, json::is_utf8);
}

ReplayFile replay_from_json(std::string_view text) {
  const json::Value value = json::parse(text);
  json::require_format(value, kReplayFormat);
  if (value.contains("verdict")) {
    throw InputError("it is a report, not a replay file. Each finding's \"replay\" is the command");
  }
  ReplayFile file;
  json::decode(value, file);
  json::require(!file.program.empty(), "program", "the program and its arguments");
  json::require(!file.seed.empty(), "seed", "the execution's seed");
  if (file.surroundings.directory.empty()) file.surroundings.directory = file.directory;
  try {
    if (file.input) file.input = boost::algorithm::unhex(*file.input);
  } catch (const boost::algorithm::hex_decode_error&) {
    throw InputError("input should be two hexadecimal digits for each byte");
  }
  return file;
}

}  // namespace heddle::sim
