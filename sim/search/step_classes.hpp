// Numbers steps by what they do and where in the code, whichever agent takes them.
//
// Numbers are given in order of first sight, so they do not depend on where code was loaded.
#pragma once

#include <utility>
#include <vector>

#include "sim/base/address_table.hpp"
#include "sim/search/pickers.hpp"

namespace heddle::sim {

class StepClasses {
 public:
  uint32_t of_next_step(const Agent& agent) {
    const char* action = agent.next_step().action.data();
    Actions& known = by_place_[agent.place()];
    for (const auto& [text, number] : known) {
      if (text == action) return number;
    }
    return known.emplace_back(action, count_++).second;
  }

 private:
  using Actions = std::vector<std::pair<const char*, uint32_t>>;

  AddressTable<Actions> by_place_;
  uint32_t count_ = 0;
};

}  // namespace heddle::sim
