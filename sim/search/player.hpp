// A chooser that follows a script, and stops the execution if the program cannot.
#pragma once

#include <array>

#include "sim/core/choice.hpp"
#include "sim/protocol/script.hpp"

namespace heddle::sim {

class Player final : public Chooser {
 public:
  explicit Player(Script script) : script_(std::move(script)) {}

  Agent& pick(std::span<Agent* const> candidates, const Agent& last) override;
  uint32_t choose(Choice choice, uint32_t options, Address subject) override;

 private:
  const Deviation* next_deviation(uint8_t series);

  Script script_;
  size_t next_ = 0;
  std::array<uint64_t, kSeries> positions_{};
};

}  // namespace heddle::sim
