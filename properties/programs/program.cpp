#include "properties/programs/program.hpp"

#include <algorithm>
#include <ostream>

namespace heddle::programs {
namespace {

constexpr std::array kVerbNames = {
    "kFill",   "kUpload", "kAdd",  "kScale", "kAddInPlace", "kAssign",   "kView",
    "kCopyTo", "kSum",    "kTopK", "kStage", "kCustom",     "kGradient", "kHybrid",
    "kLoop",   "kShare",  "kDrop", "kRead",  "kWait",       "kWaitAll",  "kEmptyCache"};
static_assert(kVerbNames.size() == static_cast<size_t>(Verb::kCount));
constexpr std::array kEngineNames = {"kThreaded", "kNaive"};
constexpr std::array kPoolNames = {"kExactSize", "kPowerOfTwo", "kNone"};
constexpr std::array kMemoryNames = {"kAmple", "kJustEnough", "kOneByteShort", "kScarce",
                                     "kFailing"};

}  // namespace

int Program::thread_count() const {
  int count = 1;
  for (const Instruction& step : instructions) count = std::max(count, step.thread + 1);
  return count;
}

bool Program::uses(Verb verb) const {
  return std::ranges::find(instructions, verb, &Instruction::verb) != instructions.end();
}

std::ostream& operator<<(std::ostream& out, const Program& program) {
  out << "Program{.engine = EngineKind::" << kEngineNames.at(static_cast<size_t>(program.engine))
      << ", .pool = PoolKind::" << kPoolNames.at(static_cast<size_t>(program.pool))
      << ", .memory = Memory::" << kMemoryNames.at(static_cast<size_t>(program.memory))
      << ",\n        .workers = " << program.workers << ", .max_pending = " << program.max_pending
      << ", .steps = " << program.steps
      << ", .exits_early = " << (program.exits_early ? "true" : "false")
      << ",\n        .instructions = {\n";
  for (const Instruction& step : program.instructions) {
    out << "            {.verb = Verb::" << kVerbNames.at(static_cast<size_t>(step.verb));
    const std::pair<const char*, int> fields[] = {{"target", step.target},
                                                  {"first", step.first},
                                                  {"second", step.second},
                                                  {"number", step.number},
                                                  {"thread", step.thread}};
    for (const auto& [name, value] : fields) {
      if (value != 0) out << ", ." << name << " = " << value;
    }
    out << "},\n";
  }
  return out << "        }}";
}

}  // namespace heddle::programs
