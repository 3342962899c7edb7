#include "sim/libraries/nccl/communicator.hpp"

#include <fmt/core.h>

#include <numeric>

#include "sim/device/process.hpp"

namespace heddle::sim::libraries::nccl {

Library& library() {
  return state<Library>();
}

void demand(bool condition, const char* why, const StatusCode& status) {
  if (condition) return;
  library().last_error = why;
  reject(why, status);
}

Route Route::of(const Transfer& transfer) {
  if (transfer.is_collective()) return {};
  return transfer.pattern == kSend ? Route{transfer.rank, transfer.root}
                                   : Route{transfer.root, transfer.rank};
}

std::vector<int> Route::members(int ranks) const {
  if (sender != kEveryRank) return {sender, receiver};
  std::vector<int> all(ranks);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::string Rank::name() const {
  if (communicator == nullptr) return fmt::format("rank {} of a new communicator", number);
  return fmt::format("rank {} of communicator {}", number, communicator->number);
}

void check_sole_user(Rank& rank) {
  const Agent& thread = scheduler().current();
  const Epoch earlier = std::exchange(rank.last_use, thread.epoch());
  const SiteId earlier_site = std::exchange(rank.last_site, device::this_thread().site);
  if (thread.clock().covers(earlier)) return;
  Party other = party(scheduler().agent(earlier.agent), Role::kActs, "uses it", earlier_site);
  other.when = earlier;
  report({Cause::kCommunicatorSharedByThreads,
          fmt::format("Two threads use {}, and nothing orders their calls.", rank.name()),
          {checks::calling_thread(), std::move(other)}});
}

std::string ranks_in_words(const std::vector<int>& numbers) {
  std::string text = numbers.size() == 1 ? "rank " : "ranks ";
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (index != 0) text += index + 1 == numbers.size() ? " and " : ", ";
    text += std::to_string(numbers[index]);
  }
  return text;
}

}  // namespace heddle::sim::libraries::nccl
