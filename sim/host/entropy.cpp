#include "sim/host/entropy.hpp"

#include <optional>

#include "sim/base/random.hpp"
#include "sim/core/world.hpp"

namespace heddle::sim::host {
namespace {

struct Entropy {
  std::optional<Random> source;  // Seeded at the first draw.
};

}  // namespace

void draw_entropy(std::span<std::byte> bytes) {
  std::optional<Random>& source = state<Entropy>().source;
  if (!source) {
    const uint32_t seed = scheduler().choose(Choice::kEntropy, UINT32_MAX);
    source.emplace(seed);
  }
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(source->next());
}

}  // namespace heddle::sim::host
