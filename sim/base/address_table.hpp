// A hash table from addresses to values that never move. It cannot be iterated, so its order cannot
// steer anything; and it is several times faster to fill than std::unordered_map, which matters
// because every execution fills it anew.
#pragma once

#include <memory>
#include <vector>

#include "sim/base/access.hpp"

namespace heddle::sim {

template <typename Value>
class AddressTable {
 public:
  Value* find(Address key) const {
    return slots_.empty() ? nullptr : slots_[place_of(key)].value.get();
  }

  Value& operator[](Address key) {
    if (Value* value = find(key)) return *value;
    if (2 * ++count_ > slots_.size()) grow();
    Slot& slot = slots_[place_of(key)];
    slot = {key, std::make_unique<Value>()};
    return *slot.value;
  }

  bool empty() const { return count_ == 0; }

 private:
  struct Slot {
    Address key = 0;
    std::unique_ptr<Value> value;
  };

  size_t place_of(Address key) const {
    const size_t mask = slots_.size() - 1;
    size_t place = (key * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (slots_[place].value && slots_[place].key != key) place = (place + 1) & mask;
    return place;
  }

  void grow() {
    std::vector<Slot> old(slots_.empty() ? 16 : 4 * slots_.size());
    old.swap(slots_);
    for (Slot& slot : old) {
      if (slot.value) slots_[place_of(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  size_t count_ = 0;
};

}  // namespace heddle::sim
