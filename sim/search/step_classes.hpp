// Numbers steps by what they do and where in the code, whichever agent takes them.
//
// Numbers are given in order of first sight, so they do not depend on where code was loaded.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/search/pickers.hpp"

namespace heddle::sim {

class StepClasses {
 public:
  uint32_t of_next_step(const Agent& agent) {
    const Key key = {agent.place(), agent.next_step().action.data()};
    auto& [known, number] = entry_for(recent_, agent.id());
    if (known != key) {
      known = key;
      number = numbers_.try_emplace(key, numbers_.size()).first->second;
    }
    return number;
  }

 private:
  using Key = std::pair<Address, const char*>;
  struct Hash {
    size_t operator()(const Key& key) const {
      return key.first * 31 + reinterpret_cast<Address>(key.second);
    }
  };

  std::unordered_map<Key, uint32_t, Hash> numbers_;
  std::vector<std::pair<Key, uint32_t>> recent_;
};

}  // namespace heddle::sim
