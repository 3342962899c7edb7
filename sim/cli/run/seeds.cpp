#include "sim/cli/run/seeds.hpp"

#include <charconv>

#include "sim/base/random.hpp"
#include "sim/base/units.hpp"

namespace heddle::sim {

Recording parse_recording(const std::string& seed) {
  if (is_spelled(seed)) return {.script = parse_script(seed)};
  const size_t first = seed.find('/');
  const size_t second = seed.find("/s", first);
  if (second == std::string::npos || second == first) return {.root = root_seed_of(seed)};
  return {root_seed_of(seed.substr(0, first)),
          parse_count(seed.substr(first + 1, second - first - 1)),
          parse_script(seed.substr(second + 1))};
}

uint64_t root_seed_of(const std::string& text) {
  const bool is_hexadecimal = text.starts_with("0x");
  const char* end = text.data() + text.size();
  uint64_t seed = 0;
  const auto [rest, error] =
      std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), end, seed, is_hexadecimal ? 16 : 10);
  return error == std::errc() && rest == end ? seed : hash_of_text(text);
}

uint64_t hash_of_text(std::string_view text) {
  uint64_t hash = 0;
  for (const char letter : text) hash = scramble(hash + static_cast<uint8_t>(letter));
  return hash;
}

}  // namespace heddle::sim
