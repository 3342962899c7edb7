// Textures and surfaces.
#include "sim/ptx/decode/opcodes.hpp"

namespace heddle::sim::ptx {

std::span<const Opcode> texture_opcodes() {
  return {};
}

}  // namespace heddle::sim::ptx
