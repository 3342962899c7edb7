// The command's side of input that can be read only once; see sim/host/input.hpp.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "sim/cli/files.hpp"
#include "sim/protocol/messages.hpp"

namespace heddle::sim {

inline constexpr uint64_t kMostInputBytes = 1 << 30;

class KeptInputs {
 public:
  // The answer to a worker's kInput. The first time, this waits for the source to end, but no
  // longer than `seconds`.
  const Message& keep(const std::string& source, double seconds);

  // The file that holds our standard input, once a program has read that.
  std::optional<std::filesystem::path> standard_input() const;
  // Whether a program has read any other such source, which no replay file holds.
  bool has_other_than_standard_input() const;

 private:
  std::optional<TemporaryFolder> folder_;
  std::map<std::string, Message> answers_;
};

}  // namespace heddle::sim
