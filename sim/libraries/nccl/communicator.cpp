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
  rank.user.check(rank.name());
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
