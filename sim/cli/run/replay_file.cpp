#include "sim/cli/run/replay_file.hpp"

#include <boost/algorithm/hex.hpp>

#include "sim/protocol/fields.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kReplayFormat = 1;

}  // namespace

void fields(auto& field, ReplayFile& file) {
  field("version", file.version);
  field("kind", file.kind);
  field("trace_hash", file.trace_hash);
  field("program", file.program);
  field("directory", file.directory);
  field("options", file.options);
  field("suppressions", file.suppressions);
  field("input", file.input);
  field("seed", file.seed);
  field("steps", file.steps);
}

std::string to_json(ReplayFile file) {
  if (file.input) file.input = boost::algorithm::hex_lower(*file.input);
  json::Value value = {{"format", kReplayFormat}};
  value.update(json::encode(file));
  return json::print(value, -1) + "\n";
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
  try {
    if (file.input) file.input = boost::algorithm::unhex(*file.input);
  } catch (const boost::algorithm::hex_decode_error&) {
    throw InputError("input should be two hexadecimal digits for each byte");
  }
  return file;
}

}  // namespace heddle::sim
