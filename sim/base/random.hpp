// Heddle's own random numbers (SplitMix64), so that a seed means the same under every compiler and
// library. Changing any result here changes what every published seed replays.
#pragma once

#include <cstdint>

namespace heddle::sim {

constexpr uint64_t scramble(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

class Random {
 public:
  explicit constexpr Random(uint64_t seed = 0) : state_(seed) {}

  constexpr uint64_t next() {
    state_ += 0x9e3779b97f4a7c15;
    return scramble(state_);
  }

  // Uniform in [0, count), with a bias of at most count / 2^64.
  constexpr uint64_t below(uint64_t count) {
    return static_cast<uint64_t>((static_cast<unsigned __int128>(next()) * count) >> 64);
  }

 private:
  uint64_t state_;
};

}  // namespace heddle::sim
