// Lines of text over a socket.
#pragma once

#include <optional>
#include <string>

namespace heddle::sim {

class Channel {
 public:
  explicit Channel(int descriptor = -1) : descriptor_(descriptor) {}

  int descriptor() const { return descriptor_; }

  // False if the other end has gone.
  bool send(std::string line) const;
  // Waits for more bytes. False at the end.
  bool receive();
  // The next whole line that has been received.
  std::optional<std::string> take_line();
  // Waits for it; nothing at the end.
  std::optional<std::string> wait_for_line();

 private:
  int descriptor_;
  std::string received_;
  size_t searched_ = 0;
};

}  // namespace heddle::sim
