#include "properties/programs/model.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <span>

namespace heddle::programs {
namespace {

using Values = std::vector<float>;
using Poison = std::optional<int>;

struct Cells {
  Values values;
  Poison poison;
};

struct Slot {
  std::shared_ptr<Cells> cells;
  size_t offset = 0;
  size_t length = 0;

  std::span<float> span() const { return std::span(cells->values).subspan(offset, length); }
  Values first(size_t count) const {
    const auto part = span().first(std::min(count, length));
    return {part.begin(), part.end()};
  }
};

Slot fresh(Values values, Poison poison = {}) {
  const size_t length = values.size();
  return {std::make_shared<Cells>(Cells{std::move(values), poison}), 0, length};
}

Poison either(const Slot& a, const Slot& b) {
  return a.cells->poison ? a.cells->poison : b.cells->poison;
}

Slot affine(const Slot& a, float scale, float shift) {
  Values values = a.first(a.length);
  for (float& value : values) value = scale * value + shift;
  return fresh(values, a.cells->poison);
}

Slot added(const Slot& a, const Slot& b) {
  Values values = a.first(b.length);
  for (size_t index = 0; index < values.size(); ++index) values[index] += b.span()[index];
  return fresh(values, either(a, b));
}

// The sums over the axes 0 and 2 of the array seen as (2, length / 4, 2).
Values sums_of_four(const Values& all) {
  if (all.size() < 4) return {std::accumulate(all.begin(), all.end(), 0.0F)};
  Values sums(all.size() / 4);
  for (size_t index = 0; index < 4 * sums.size(); ++index) {
    sums[index / 2 % sums.size()] += all[index];
  }
  return sums;
}

class ThreadModel {
 public:
  Observation run(const Instruction& step, int index) {
    const Slot& seen = slots_.at(step.first);
    switch (step.verb) {
      case Verb::kShare:
      case Verb::kEmptyCache:
        return {};
      case Verb::kDrop:
        slots_.at(step.first) = {};
        return {};
      case Verb::kRead:
      case Verb::kWait:
        if (!seen.cells) return {};
        if (!seen.cells->poison) return {seen.first(seen.length)};
        unreported_.erase(*seen.cells->poison);
        return {.errors = {*seen.cells->poison}};
      case Verb::kWaitAll:
        return {.errors = std::exchange(unreported_, {})};
      case Verb::kAddInPlace:
      case Verb::kAssign:
        change(step);
        return {};
      default:
        slots_.at(step.target) = make(step, index);
        return {};
    }
  }

 private:
  Slot get(int slot) {
    Slot& found = slots_.at(slot);
    if (!found.cells) found = fresh(Values(kLengths.at(slot), static_cast<float>(slot + 1)));
    return found;
  }

  void change(const Instruction& step) {
    const Slot a = get(step.first);
    const Slot b = get(step.second);
    const bool adds = step.verb == Verb::kAddInPlace;
    const Values values = adds ? added(a, b).cells->values : b.first(a.length);
    const bool replaces_all = !adds && values.size() == a.cells->values.size();
    a.cells->poison = replaces_all ? b.cells->poison : (adds ? either(a, b) : either(b, a));
    std::ranges::copy(values, a.span().begin());
  }

  Slot make(const Instruction& step, int index) {
    if (step.verb == Verb::kFill || step.verb == Verb::kUpload) {
      Values values(step.length(), static_cast<float>(step.number + 1));
      for (size_t at = 0; step.verb == Verb::kUpload && at < values.size(); ++at) {
        values[at] = static_cast<float>(at % 7);
      }
      return fresh(values);
    }
    const Slot a = get(step.first);
    const Poison poison = a.cells->poison;
    switch (step.verb) {
      case Verb::kAdd:
        return added(a, get(step.second));
      case Verb::kScale:
        return affine(a, 2, 0);
      case Verb::kView:
        return {a.cells, a.offset + step.number % a.length, a.length - step.number % a.length};
      case Verb::kSum:
        return fresh(sums_of_four(a.first(a.length)), poison);
      case Verb::kTopK: {
        Values values = a.first(kSortedPrefix);
        std::ranges::sort(values, std::greater());
        values.resize(std::min<size_t>(values.size(), step.number + 1));
        return fresh(values, poison);
      }
      case Verb::kStage:
        return failing_if(step.asks_too_much(), affine(a, 1, 0), index);
      case Verb::kCustom:
        return failing_if(
            step.flavour() == Flavour::kThrows || step.flavour() == Flavour::kNestsAThrower,
            affine(added(a, get(step.second)), 1, 1), index);
      case Verb::kGradient:
        return step.number % 3 == 0 ? affine(a, 2, 1) : affine(a, 0, step.number % 3 == 1 ? 2 : 3);
      case Verb::kHybrid:
        return affine(a, 3, 1);
      case Verb::kLoop: {
        Values values = a.first(kLoopedPrefix);
        std::partial_sum(values.begin(), values.end(), values.begin());
        return fresh(values, poison);
      }
      default:
        return affine(a, 1, 0);
    }
  }

  Slot failing_if(bool throws, Slot result, int index) {
    if (throws && !result.cells->poison) {
      result.cells->poison = index;
      unreported_.insert(index);
    }
    return result;
  }

  std::array<Slot, kSlots> slots_;
  std::set<int> unreported_;
};

SharedValues after_sharing(SharedValues values, const Instruction& step) {
  float& target = values.at(step.target % 2);
  const float other = values.at(1 - step.target % 2);
  const std::array results = {target + other, other, target + static_cast<float>(step.number)};
  target = results.at(step.number % 3);
  return values;
}

std::set<SharedValues> interleave(const Program& program) {
  std::array<std::vector<Instruction>, kThreads> queues;
  size_t total = 0;
  for (const Instruction& step : program.instructions) {
    if (step.verb != Verb::kShare) continue;
    queues.at(step.thread).push_back(step);
    ++total;
  }
  using State = std::pair<std::array<size_t, kThreads>, SharedValues>;
  std::set<State> states = {{{}, kFirstSharedValues}};
  for (; total > 0; --total) {
    std::set<State> next;
    for (const auto& [done, values] : states) {
      for (int thread = 0; thread < kThreads; ++thread) {
        if (done.at(thread) == queues.at(thread).size()) continue;
        auto further = done;
        const Instruction& step = queues.at(thread)[further.at(thread)++];
        next.emplace(further, after_sharing(values, step));
      }
    }
    states = std::move(next);
  }
  std::set<SharedValues> outcomes;
  for (const State& state : states) outcomes.insert(state.second);
  return outcomes;
}

}  // namespace

Prediction predict(const Program& program) {
  Prediction prediction{.instructions = program.instructions, .shared = interleave(program)};
  for (int thread = 0; thread < program.thread_count() && !program.exits_early; ++thread) {
    for (int slot = 0; slot < kSlots; ++slot) {
      prediction.instructions.push_back({.verb = Verb::kRead, .first = slot, .thread = thread});
    }
    prediction.instructions.push_back({.verb = Verb::kWaitAll, .thread = thread});
  }
  std::array<ThreadModel, kThreads> threads;
  for (const Instruction& step : prediction.instructions) {
    const auto index = static_cast<int>(prediction.observations.size());
    prediction.observations.push_back(threads.at(step.thread).run(step, index));
  }
  return prediction;
}

}  // namespace heddle::programs
