#include "sim/cli/replay_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "sim/base/random.hpp"
#include "sim/protocol/fields.hpp"

namespace heddle::sim {
namespace {

constexpr uint64_t kReplayFormat = 1;

}  // namespace

void fields(auto& field, ReplayFile& file) {
  field("kind", file.kind);
  field("trace_hash", file.trace_hash);
  field("program", file.program);
  field("directory", file.directory);
  field("options", file.options);
  field("seed", file.seed);
  field("steps", file.steps);
}

std::string to_json(const ReplayFile& file) {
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
  return file;
}

std::string default_replay_path(const ReplayFile& file) {
  namespace fs = std::filesystem;
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  fs::path folder = state != nullptr && *state != '\0' ? fs::path(state)
                    : home != nullptr                  ? fs::path(home) / ".local/state"
                                                       : "/proc";
  folder /= "heddle/replays";
  std::error_code error;
  fs::create_directories(folder, error);
  if (access(folder.c_str(), W_OK) != 0) folder = fs::temp_directory_path(error);
  // Not the trace's hash, which the tests of one program may share.
  uint64_t hash = 0;
  for (const char letter : to_json(file)) hash = scramble(hash + static_cast<uint8_t>(letter));
  return folder /
         fmt::format("{}-{:016x}.json", fs::path(file.program[0]).filename().string(), hash);
}

}  // namespace heddle::sim
