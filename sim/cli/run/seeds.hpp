// The forms that `--seed` takes. Printed seeds outlive releases, so their meaning must not change.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/protocol/script.hpp"

namespace heddle::sim {

// What a seed names. "7" is the first execution of that search, and "s1-..." spells one out.
// "7/3/s1-..." is one execution of the third heddle::check that "7" comes to.
struct Recording {
  uint64_t root = 0;
  uint64_t check = 0;  // From 1; 0 if it is the whole program's.
  std::optional<Script> script;
  std::vector<StepRun> steps;
};

Recording parse_recording(const std::string& seed);

// A whole number; any other word is hashed, so `--seed nightly-42` works too.
uint64_t root_seed_of(const std::string& text);
uint64_t hash_of_text(std::string_view text);

}  // namespace heddle::sim
