#include "sim/search/sampler.hpp"

namespace heddle::sim {

bool Sampler::begin(uint64_t index, uint64_t seed) {
  random_ = Random(seed);
  index_ = index;
  // A spurious wake-up can hide a lost one, so most executions have none.
  wakes_spuriously_ = index != 0 && random_.below(4) == 0;

  // First each allocation fails in turn. Other schedules make more of them, so later rounds reach a
  // little further; and some fail the retries too, as a device that is really full would.
  allocations_ = 0;
  failing_allocation_ = index;
  failures_in_a_row_ = 1;
  if (index > first_allocations_) {
    failing_allocation_ = random_.below(first_allocations_ + first_allocations_ / 4 + 3);
    failures_in_a_row_ = uint64_t{1} << random_.below(4);
  }
  rare_events_.begin(index, seed);
  picks_ = 0;
  picker_->begin(index == 0 || has_new_points_, random_);
  return true;
}

bool Sampler::end() {
  if (index_ == 0) first_allocations_ = allocations_;
  has_new_points_ = racy_.update();
  picker_->end(picks_);
  return true;
}

uint32_t Sampler::choose(Choice choice, uint32_t options, Address subject) {
  switch (choice) {
    case Choice::kSpuriousWakeUp:
      return wakes_spuriously_ && !scheduler().suspects_hang() && random_.below(4) == 0 ? 1 : 0;
    case Choice::kFailAllocation:
      ++allocations_;
      return failing_allocation_ != 0 && allocations_ - failing_allocation_ < failures_in_a_row_;
    case Choice::kRacyAccess:
      return racy_.contains(subject) ? 1 : 0;
    case Choice::kStaleLoad:
    case Choice::kWeakFailure:
    case Choice::kLongStall:
    case Choice::kFileSteps:
      return rare_events_.choose(choice, options);
    default:
      return random_.below(options);
  }
}

}  // namespace heddle::sim
