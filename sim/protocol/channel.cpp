#include "sim/protocol/channel.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace heddle::sim {

bool Channel::send(std::string line) const {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest.remove_prefix(sent);
  }
  return true;
}

bool Channel::receive() {
  std::array<char, 1 << 14> buffer;
  const ssize_t count = recv(descriptor_, buffer.data(), buffer.size(), 0);
  if (count > 0) received_.append(buffer.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<std::string> Channel::take_line() {
  const size_t end = received_.find('\n', searched_);
  if (end == std::string::npos) {
    searched_ = received_.size();
    return std::nullopt;
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  searched_ = 0;
  return line;
}

std::optional<std::string> Channel::wait_for_line() {
  do {
    if (std::optional<std::string> line = take_line()) return line;
  } while (receive());
  return std::nullopt;
}

}  // namespace heddle::sim
