// No modifier is accepted and then dropped. The statements come from the inline assembly in CUDA's
// headers, and from what nvcc makes of kernels/.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <regex>
#include <set>

#include "sim/ptx/decode/harmless.hpp"
#include "sim/ptx/decode/translator.hpp"
#include "tests/sim/ptx/bench.hpp"

namespace heddle::sim::ptx {
namespace {

// Modifiers that the decoder takes, but that may only spell out what holds without them.
const std::set<std::string> kDefaults = {
    ".rn",       // Rounding.
    ".gpu",      // The scope of an atomic.
    ".cta",      // The scope of an mbarrier.
    ".relaxed",  // The order of an atomic.
    ".acq_rel",  // That of a fence.
    ".acquire",  // That of an mbarrier's test.
    ".release",  // That of its arrival.
};

// Addresses of global and constant memory, and of arguments, are generic ones here. And the space
// of an mbarrier that is given up does not matter. Both forms of a shared address name their block
// alike.
bool names_needless_space(const std::string& opcode, const std::string& modifier,
                          const std::string& spelling) {
  if (modifier == ".param" || spelling.starts_with("mbarrier.inval")) return true;
  if (opcode == "mapa" || opcode == "getctarank") return modifier == ".shared::cluster";
  return (opcode == "cvta" || opcode == "isspacep") && spelling.find(".shared") == spelling.npos &&
         spelling.find(".local") == spelling.npos;
}

using Spellings = std::map<std::string, std::string>;  // Operands, by opcode and modifiers.

// Adds each statement of `text` that follows one of `starts`.
void collect(const std::string& text, const char* starts, Spellings& found) {
  static const std::regex statement(R"(^([a-z0-9]+(?:\.[A-Za-z0-9_:]+)+)([^";]*);$)");
  for (size_t at = 0; (at = text.find_first_of(starts, at)) != std::string::npos;) {
    at = text.find_first_not_of("{ \t", at + 1);
    const size_t end = text.find_first_of("\";\n", at);
    if (end == std::string::npos) return;
    if (text[end] != ';' || text[at] < 'a' || text[at] > 'z') continue;
    const std::string line = text.substr(at, end + 1 - at);
    std::smatch parts;
    if (found.contains(line.substr(0, line.find_first_of(" \t;")))) continue;
    if (std::regex_match(line, parts, statement)) found.emplace(parts[1], parts[2]);
  }
}

Spellings all_spellings() {
  Spellings found;
  for (const auto& file : std::filesystem::recursive_directory_iterator(CUDA_HEADERS)) {
    const std::string text = file.is_regular_file() ? read_file(file.path()) : "";
    if (text.find("asm") != std::string::npos) collect(text, "\"", found);
  }
  for (const char* name : {"language.optimized.ptx", "findings.newest.ptx",
                           "memory_model.debug.ptx", "operands.debug.ptx"}) {
    collect(read_device_code(name), "\n", found);
  }
  return found;
}

struct Meaning {
  bool operator==(const Meaning&) const = default;

  std::vector<Operation> operations;
  std::vector<MemoryUse> uses;
  std::vector<std::vector<Operand>> operands;
  std::vector<uint32_t> constants;
};

// None if the statement is refused.
std::optional<Meaning> meaning_of(const std::string& statement) {
  try {
    const Program program(
        {".version 9.0\n.target sm_90\n.address_size 64\n.entry k() {\n"
         ".reg .pred p; .reg .b64 r;\n" +
         statement + ";\n}"});
    Kernel kernel;
    Code code;
    Translator(program, kernel, code).translate(*program.find_kernel("k"));
    if (!code.refusals.empty()) return std::nullopt;
    Meaning meaning;
    for (const Instruction& instruction : code.functions[0].instructions) {
      meaning.operations.push_back(instruction.operation);
      meaning.uses.push_back(instruction.memory);
      meaning.operands.push_back(instruction.operands);
    }
    for (const Row& row : code.constants) {
      meaning.constants.insert(meaning.constants.end(), {row.cells[0], row.cells[1]});
    }
    return meaning;
  } catch (const LoadError&) {
    return std::nullopt;
  }
}

// The operands with registers for all names, in a way that the statement accepts if there is one.
std::optional<std::string> usable_operands(const std::string& spelling,
                                           const std::string& operands) {
  static const std::regex name(R"(%[\w.]+|\b[A-Za-z_]\w*)");
  const std::string plain = std::regex_replace(operands, name, "r");
  if (meaning_of(spelling + plain)) return plain;
  for (size_t at = 0; (at = plain.find('r', at)) != std::string::npos; ++at) {
    const std::string with_predicate = std::string(plain).replace(at, 1, "p");
    if (meaning_of(spelling + with_predicate)) return with_predicate;
  }
  return std::nullopt;
}

TEST(Modifiers, EachIsHonouredHarmlessOrRefused) {
  size_t honoured = 0;
  size_t harmless = 0;
  size_t refused = 0;
  for (const auto& [spelling, written] : all_spellings()) {
    const std::optional<std::string> operands = usable_operands(spelling, written);
    refused += !operands;
    const std::string opcode = spelling.substr(0, spelling.find('.'));
    for (size_t at = opcode.size(); operands && at < spelling.size();) {
      const std::string modifier = spelling.substr(at, spelling.find('.', at + 1) - at);
      const std::string without = std::string(spelling).erase(at, modifier.size());
      const bool matters = meaning_of(spelling + *operands) != meaning_of(without + *operands);
      ++(matters ? honoured : harmless);
      EXPECT_TRUE(matters || is_harmless(opcode, modifier) || kDefaults.contains(modifier) ||
                  names_needless_space(opcode, modifier, spelling))
          << modifier << " does nothing in " << spelling;
      at += modifier.size();
    }
  }
  // All three must be common, or the statements were not found.
  EXPECT_GT(honoured, 1000);
  EXPECT_GT(harmless, 100);
  EXPECT_GT(refused, 100);
}

TEST(Modifiers, AnUnknownHintIsRefused) {
  EXPECT_TRUE(meaning_of("ld.global.L2::128B.u32 r, [r]"));
  for (const char* statement : {"ld.global.L2::new_hint.u32 r, [r]", "st.global.nc.u32 [r], r",
                                "createpolicy.other.b64 r", "prefetch.other [r]"}) {
    EXPECT_FALSE(meaning_of(statement)) << statement;
  }
}

TEST(Directives, AnUnknownOneOnAVariableIsRefused) {
  const auto load = [](const std::string& variable) {
    Program({".version 9.0\n.target sm_90\n.address_size 64\n" + variable});
  };
  load(".global .attribute(.managed) .align 8 .b8 known[8];");
  EXPECT_THROW(load(".global .novel .b8 unknown[8];"), LoadError);
  EXPECT_THROW(load(".global .attribute(.unified(1, 2)) .b8 unified[8];"), LoadError);
}

}  // namespace
}  // namespace heddle::sim::ptx
