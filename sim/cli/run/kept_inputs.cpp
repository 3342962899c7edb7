#include "sim/cli/run/kept_inputs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "sim/base/stopwatch.hpp"
#include "sim/cli/run/descriptor.hpp"
#include "sim/cli/run/interrupts.hpp"

namespace heddle::sim {
namespace {

constexpr const char* kStandardInputSource = "0";

std::string name_of_source(const std::string& source) {
  if (source == kStandardInputSource) return "standard input";
  return source.starts_with('/') ? "the pipe " + source : "input from descriptor " + source;
}

// Says what went wrong, in words that follow "which". Nothing if all of it was copied.
std::optional<std::string> copy_to_end(int source, int target, double seconds) {
  constexpr int kMillisecondsBetweenLooks = 100;
  struct stat status = {};
  if (fstat(source, &status) != 0) return "cannot be opened";
  if (S_ISCHR(status.st_mode)) return isatty(source) != 0 ? "is a terminal" : "is a device";
  const Stopwatch waited;
  std::vector<char> buffer(1 << 16);
  for (uint64_t bytes = 0; bytes <= kMostInputBytes;) {
    if (was_interrupted()) return "had not ended when the check was interrupted";
    if (waited.seconds() > seconds) {
      return fmt::format("did not end within the {:g} s that --stall allows", seconds);
    }
    pollfd request = {source, POLLIN, 0};
    if (poll(&request, 1, kMillisecondsBetweenLooks) <= 0) continue;
    const ssize_t count = read(source, buffer.data(), buffer.size());
    if (count == 0) return std::nullopt;
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count < 0) return fmt::format("cannot be read: {}", std::strerror(errno));
    if (write(target, buffer.data(), count) != count) return "the temporary folder has no room for";
    bytes += count;
  }
  return "is over 1 GiB";
}

}  // namespace

const Message& KeptInputs::keep(const std::string& source, double seconds) {
  if (const auto known = answers_.find(source); known != answers_.end()) return known->second;
  if (!folder_) folder_.emplace();
  const std::string path = folder_->path() / std::to_string(answers_.size());
  const Descriptor target(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  // Opened so, a named pipe does not count as ended before it has had a writer.
  const Descriptor reader(source.starts_with('/')
                              ? open(source.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                              : fcntl(std::stoi(source), F_DUPFD_CLOEXEC, 0));
  const std::optional<std::string> trouble = copy_to_end(reader.get(), target.get(), seconds);
  Message& answer = answers_[source] = {.type = Message::Type::kInput, .text = path};
  if (trouble) {
    answer = {
        .type = Message::Type::kNoInput,
        .text = fmt::format("The program reads {}, which {}.", name_of_source(source), *trouble)};
  }
  return answer;
}

std::optional<std::filesystem::path> KeptInputs::standard_input() const {
  const auto known = answers_.find(kStandardInputSource);
  if (known == answers_.end() || known->second.type != Message::Type::kInput) return std::nullopt;
  return known->second.text;
}

bool KeptInputs::has_other_than_standard_input() const {
  return answers_.size() > answers_.count(kStandardInputSource);
}

}  // namespace heddle::sim
