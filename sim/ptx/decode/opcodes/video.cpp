// The video instructions.
#include "sim/ptx/decode/opcodes.hpp"

namespace heddle::sim::ptx {

std::span<const Opcode> video_opcodes() {
  return {};
}

}  // namespace heddle::sim::ptx
