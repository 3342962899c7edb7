// Textures and surfaces.
#include "sim/ptx/run/handlers.hpp"

namespace heddle::sim::ptx {

Handler texture_handler(const Operation& /*operation*/) {
  return nullptr;
}

}  // namespace heddle::sim::ptx
