// The names of relations are those of Lahav, Vafeiadis, Kang, Hur and Dreyer, "Repairing sequential
// consistency in C/C++11" (2017). A read-modify-write is one event, and initial values are none.
#include "tests/sim/weak/rc11.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "sim/base/assert.hpp"

namespace heddle::sim::rc11 {
namespace {

using Kind = Instruction::Kind;

constexpr size_t kMaxEvents = 32;
constexpr int kInitial = -1;
constexpr int kNoVariable = -1;

struct Relation {
  size_t size = 0;
  std::array<uint32_t, kMaxEvents> rows{};

  Relation operator|(Relation other) const {
    for (size_t from = 0; from < size; ++from) other.rows[from] |= rows[from];
    return other;
  }
  Relation operator&(Relation other) const {
    for (size_t from = 0; from < size; ++from) other.rows[from] &= rows[from];
    return other;
  }
  // Composition.
  Relation operator*(const Relation& other) const {
    Relation result = {size};
    for (size_t from = 0; from < size; ++from) {
      for (uint32_t bits = rows[from]; bits != 0; bits &= bits - 1) {
        result.rows[from] |= other.rows[std::countr_zero(bits)];
      }
    }
    return result;
  }
  Relation closure() const {
    Relation result = *this;
    for (size_t middle = 0; middle < size; ++middle) {
      for (size_t from = 0; from < size; ++from) {
        if ((result.rows[from] >> middle & 1) != 0) result.rows[from] |= result.rows[middle];
      }
    }
    return result;
  }
  bool is_irreflexive() const {
    for (size_t from = 0; from < size; ++from) {
      if ((rows[from] >> from & 1) != 0) return false;
    }
    return true;
  }
};

struct Event {
  size_t thread = 0;
  size_t step = 0;
  int variable = kNoVariable;
  MemoryOrder order = MemoryOrder::kRelaxed;
  bool reads = false;
  bool writes = false;
  int source = kInitial;  // The index of the event that it reads from.
  int written = 0;
  int index = 0;
  int rank = 0;  // In its variable's modification order, from 1.

  bool is_fence() const { return variable == kNoVariable; }
};

class Enumerator {
 public:
  explicit Enumerator(const Program& program)
      : program_(program), results_(program.threads), sources_(program.threads) {}

  // Events are added after those that they read from, which is the axiom against thin air.
  void extend() {
    if (!visited_.insert(sources_).second) return;
    bool has_ended = true;
    for (size_t thread = 0; thread < program_.threads; ++thread) {
      const std::optional<Instruction> next = program_.next(thread, results_[thread]);
      if (!next) continue;
      has_ended = false;
      add(thread, *next, kInitial);
      if (next->kind == Kind::kStore || next->kind == Kind::kFence) continue;
      for (int source = 0; source < std::ssize(events_); ++source) {
        if (events_[source].writes && events_[source].variable == next->variable) {
          add(thread, *next, source);
        }
      }
    }
    if (!has_ended) return;
    results_.push_back(program_.initial_values);
    order_writes(0);
    results_.pop_back();
  }

  std::multiset<Outcome> outcomes;

 private:
  void add(size_t thread, const Instruction& instruction, int source) {
    HEDDLE_ASSERT(events_.size() < kMaxEvents);
    Event event = {.thread = thread,
                   .step = results_[thread].size(),
                   .order = instruction.order,
                   .source = source,
                   .index = static_cast<int>(events_.size())};
    int old = 0;
    if (instruction.kind != Kind::kFence) {
      event.variable = instruction.variable;
      event.reads = instruction.kind != Kind::kStore;
      if (event.reads) {
        old =
            source == kInitial ? program_.initial_values[event.variable] : events_[source].written;
      }
      const bool fails = instruction.kind == Kind::kSwap && old != instruction.expected;
      if (fails) event.order = instruction.failure_order;
      event.writes = instruction.kind != Kind::kLoad && !fails;
      event.written = instruction.value + (instruction.kind == Kind::kAdd ? old : 0);
    }
    sources_[thread].push_back(
        source == kInitial ? 0 : 1 + events_[source].thread * kMaxEvents + events_[source].step);
    events_.push_back(event);
    results_[thread].push_back(old);
    extend();
    results_[thread].pop_back();
    events_.pop_back();
    sources_[thread].pop_back();
  }

  int rank_read_by(const Event& event) const {
    return event.source == kInitial ? 0 : events_[event.source].rank;
  }

  void order_writes(int variable) {
    if (variable == std::ssize(program_.initial_values)) {
      if (is_consistent()) outcomes.insert(results_);
      return;
    }
    std::vector<int> writes;
    for (const Event& event : events_) {
      if (event.writes && event.variable == variable) writes.push_back(event.index);
    }
    const auto is_atomic = [&](int write) {
      return !events_[write].reads || events_[write].rank == rank_read_by(events_[write]) + 1;
    };
    do {
      for (int place = 0; place < std::ssize(writes); ++place) {
        events_[writes[place]].rank = place + 1;
      }
      if (!std::ranges::all_of(writes, is_atomic)) continue;
      if (!writes.empty()) results_.back()[variable] = events_[writes.back()].written;
      order_writes(variable + 1);
    } while (std::ranges::next_permutation(writes).found);
  }

  template <typename Holds>
  Relation pairs(Holds holds) const {
    Relation result = {events_.size()};
    for (const Event& first : events_) {
      for (const Event& second : events_) {
        if (holds(first, second)) result.rows[first.index] |= 1U << second.index;
      }
    }
    return result;
  }

  template <typename Holds>
  Relation those(Holds holds) const {
    Relation result = {events_.size()};
    for (const Event& event : events_) {
      if (holds(event)) result.rows[event.index] = 1U << event.index;
    }
    return result;
  }

  bool is_consistent() const {
    using In = const Event&;
    const auto same_place = [](In a, In b) { return !a.is_fence() && a.variable == b.variable; };
    const Relation all = those([](In) { return true; });
    const Relation fences = those([](In a) { return a.is_fence(); });
    const Relation writes = those([](In a) { return a.writes; });
    const Relation updates = those([](In a) { return a.writes && a.reads; });
    const Relation releasing = those([](In a) { return releases(a.order); });
    const Relation acquiring = those([](In a) { return acquires(a.order); });
    const Relation sc = those([](In a) { return a.order == MemoryOrder::kSequential; });

    const Relation loc = pairs(same_place);
    const Relation sb = pairs([](In a, In b) { return a.thread == b.thread && a.step < b.step; });
    const Relation rf = pairs([](In a, In b) { return b.source == a.index; });
    const Relation mo =
        loc & pairs([](In a, In b) { return a.writes && b.writes && a.rank < b.rank; });
    const Relation rb = loc & pairs([&](In a, In b) {
                          return a.reads && b.writes && &a != &b && rank_read_by(a) < b.rank;
                        });
    const Relation eco = (rf | mo | rb).closure();
    // As in C++20, only read-modify-writes continue a release sequence.
    const Relation rs = writes * (all | (rf * updates).closure());
    const Relation sw = releasing * (all | fences * sb) * rs * rf * (all | sb * fences) * acquiring;
    const Relation hb = (sb | sw).closure();
    if (!(hb * (all | eco)).is_irreflexive()) return false;

    // The paper's middle term leaves out steps of `sb` within one variable. C++20 does not.
    const Relation scb = sb | sb * hb * sb | (hb & loc) | mo | rb;
    const Relation sc_fences = sc & fences;
    const Relation psc_base = (sc | sc_fences * hb) * scb * (sc | hb * sc_fences);
    const Relation psc_fences = sc_fences * (hb | hb * eco * hb) * sc_fences;
    return (psc_base | psc_fences).closure().is_irreflexive();
  }

  const Program& program_;
  std::vector<Event> events_;
  Outcome results_;
  // What each instruction so far reads from. That is all there is to tell two executions apart.
  using Sources = std::vector<std::vector<size_t>>;
  Sources sources_;
  std::set<Sources> visited_;
};

}  // namespace

std::multiset<Outcome> executions_of(const Program& program) {
  Enumerator enumerator(program);
  enumerator.extend();
  return std::move(enumerator.outcomes);
}

}  // namespace heddle::sim::rc11
