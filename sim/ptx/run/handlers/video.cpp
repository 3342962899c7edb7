// The video instructions.
#include "sim/ptx/run/handlers.hpp"

namespace heddle::sim::ptx {

Handler video_handler(const Operation& /*operation*/) {
  return nullptr;
}

}  // namespace heddle::sim::ptx
