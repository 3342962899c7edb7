#include "sim/protocol/script.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "sim/base/input_error.hpp"

namespace heddle::sim {
namespace {

// For each series, the position just after its last deviation.
using NextPositions = std::array<uint64_t, UINT8_MAX + 1>;

}  // namespace

std::string spell(const Script& script) {
  std::string seed = fmt::format("s1-{:08x}", script.checksum);
  NextPositions next{};
  for (const Deviation& deviation : script.deviations) {
    seed += fmt::format("-{}.{}", deviation.position - next[deviation.series], deviation.value);
    if (deviation.series != 0) seed += fmt::format(".{}", deviation.series);
    next[deviation.series] = deviation.position + 1;
  }
  return seed;
}

bool is_spelled(std::string_view seed) {
  return seed.size() > 2 && seed[0] == 's' && seed[1] >= '0' && seed[1] <= '9' && seed[2] == '-';
}

Script parse_script(std::string_view seed) {
  const char* place = seed.data();
  const auto read = [&](char before, auto& number, int base) {
    const auto [end, error] = place != seed.end() && *place == before
                                  ? std::from_chars(place + 1, seed.end(), number, base)
                                  : std::from_chars_result{place, std::errc::invalid_argument};
    if (error != std::errc()) {
      throw InputError(
          fmt::format("the seed is damaged at character {}. Copy it whole from the "
                      "report's replay command",
                      place - seed.data() + 1));
    }
    place = end;
  };
  unsigned version = 0;
  read('s', version, 10);
  if (version != 1) {
    throw InputError(
        fmt::format("the seed has version {}, and this Heddle reads version 1", version));
  }
  Script script;
  read('-', script.checksum, 16);
  for (NextPositions next{}; place != seed.end();) {
    Deviation deviation;
    uint32_t gap = 0;
    read('-', gap, 10);
    read('.', deviation.value, 10);
    if (place != seed.end() && *place == '.') read('.', deviation.series, 10);
    deviation.position = next[deviation.series] + gap;
    next[deviation.series] = deviation.position + 1;
    script.deviations.push_back(deviation);
  }
  return script;
}

}  // namespace heddle::sim
