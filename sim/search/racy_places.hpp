// The places in the code whose plain accesses have raced, and are scheduling points from the next
// execution on.
#pragma once

#include <set>

#include "sim/base/access.hpp"

namespace heddle::sim {

class RacyPlaces {
 public:
  void add(Address place) { pending_.insert(place); }
  bool contains(Address place) const { return known_.contains(place); }

  // Between executions: takes in those added, and says whether any is new.
  bool update() {
    const size_t before = known_.size();
    known_.merge(pending_);
    pending_.clear();
    return known_.size() != before;
  }

 private:
  std::set<Address> known_;  // Only looked up, never walked.
  std::set<Address> pending_;
};

}  // namespace heddle::sim
