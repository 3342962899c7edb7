#include "properties/programs/generator.hpp"

#include <rapidcheck.h>

#include <algorithm>

namespace heddle::programs {
namespace {

constexpr int kMostInstructions = 24;
constexpr int kNumbers = 84;  // A multiple of each count that `Instruction::number` chooses among.
// The model's interleavings grow exponentially with these.
constexpr int kMostShares = 8;

class Dice {
 public:
  explicit Dice(const rc::Random& random) : random_(random) {}

  int below(int bound) { return static_cast<int>(random_.next() % static_cast<uint64_t>(bound)); }

  template <typename Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  }

 private:
  rc::Random random_;
};

Program draw(Dice dice, int size) {
  Program program{.engine = dice.below(8) == 0 ? EngineKind::kNaive : EngineKind::kThreaded,
                  .pool = dice.among({PoolKind::kExactSize, PoolKind::kExactSize,
                                      PoolKind::kPowerOfTwo, PoolKind::kNone}),
                  .memory = dice.among({Memory::kAmple, Memory::kAmple, Memory::kJustEnough,
                                        Memory::kOneByteShort, Memory::kScarce, Memory::kFailing}),
                  .workers = dice.among({1, 2, 2, 3}),
                  .max_pending = dice.among({1024, 1024, 4, 1}),
                  .steps = dice.among({1, 1, 1, 2}),
                  .exits_early = dice.below(6) == 0};
  const int threads = dice.among({1, 1, 1, 2, kThreads});
  const int slots = 2 + dice.below(kSlots - 1);
  std::vector<Verb> verbs = {dice.among({Verb::kFill, Verb::kUpload})};
  for (int count = 1 + dice.below(8); count > 0; --count) {
    verbs.push_back(static_cast<Verb>(dice.below(static_cast<int>(Verb::kCount))));
  }
  // Threads meet only in the shared arrays, and do so only if little else comes between.
  if (threads > 1) verbs.insert(verbs.end(), verbs.size() * dice.among({0, 1, 8}), Verb::kShare);

  int shares = 0;
  const int longest = 4 + (kMostInstructions - 4) * std::min(size, 100) / 100;
  for (int count = 1 + dice.below(longest); count > 0; --count) {
    Verb verb = verbs[dice.below(static_cast<int>(verbs.size()))];
    if (verb == Verb::kShare && ++shares > kMostShares) continue;
    program.instructions.push_back({verb, dice.below(slots), dice.below(slots), dice.below(slots),
                                    dice.below(kNumbers), dice.below(threads)});
  }
  return program;
}

// The boldest changes first.
std::vector<Program> smaller_than(const Program& program) {
  std::vector<Program> candidates;
  const ptrdiff_t count = std::ssize(program.instructions);
  for (ptrdiff_t run = (count + 1) / 2; run > 0; run /= 2) {
    for (ptrdiff_t start = 0; start + run <= count; start += run) {
      auto& instructions = candidates.emplace_back(program).instructions;
      instructions.erase(instructions.begin() + start, instructions.begin() + start + run);
    }
  }
  const auto reset = [&](auto Program::*setting) {
    if (program.*setting == Program().*setting) return;
    candidates.emplace_back(program).*setting = Program().*setting;
  };
  reset(&Program::memory);
  reset(&Program::steps);
  reset(&Program::exits_early);
  reset(&Program::engine);
  reset(&Program::pool);
  reset(&Program::max_pending);
  reset(&Program::workers);
  for (const auto field : {&Instruction::thread, &Instruction::number, &Instruction::second,
                           &Instruction::first, &Instruction::target}) {
    for (ptrdiff_t index = 0; index < count; ++index) {
      if (program.instructions[index].*field == 0) continue;
      candidates.emplace_back(program).instructions[index].*field = 0;
    }
  }
  return candidates;
}

// A candidate that still passes costs many executions. So after a success, shrinking goes on from
// the same place among the candidates, and comes round to the earlier ones last.
rc::Shrinkable<Program> shrinkable(const Program& program, size_t place) {
  return rc::shrinkable::lambda([program] { return program; },
                                [program, place] {
                                  const std::vector<Program> candidates = smaller_than(program);
                                  std::vector<rc::Shrinkable<Program>> in_turn;
                                  for (size_t turn = 0; turn < candidates.size(); ++turn) {
                                    const size_t next = (place + turn) % candidates.size();
                                    in_turn.push_back(shrinkable(candidates[next], next));
                                  }
                                  return rc::seq::fromContainer(std::move(in_turn));
                                });
}

}  // namespace

rc::Gen<Program> any_program() {
  return [](const rc::Random& random, int size) { return shrinkable(draw(Dice(random), size), 0); };
}

}  // namespace heddle::programs
