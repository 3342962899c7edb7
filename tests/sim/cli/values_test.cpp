// Values as people type them, and text that must stay text.
#include <gmock/gmock.h>

#include "sim/base/random.hpp"
#include "sim/base/units.hpp"
#include "sim/protocol/script.hpp"
#include "sim/report/escape.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::sim {
namespace {

TEST(Units, ReadWhatPeopleType) {
  for (const char* text : {"16G", "16GB", "16 GiB", "16g", "16,384M", "17179869184"}) {
    EXPECT_EQ(parse_size(text), uint64_t{16} << 30) << text;
  }
  EXPECT_EQ(parse_size("1.5g"), 3 << 29);
  EXPECT_EQ(parse_seconds("5m"), 300);
  EXPECT_EQ(parse_count("1e6"), parse_count("1,000k"));
  for (const char* text : {"", "-1G", "1,5G", "16 G B", "G", "1e30T", "nan"}) {
    EXPECT_THROW(parse_size(text), InputError) << text;
  }
}

// The first value of SplitMix64 from 0, as its reference implementation gives it.
TEST(Random, IsTheSameEverywhere) {
  EXPECT_EQ(Random(0).next(), 0xe220a8397b1dcdaf);
}

TEST(Script, IsSpelledAndReadBack) {
  const Script script = {{{3, 1}, {4, 2}, {900, 70000}}, 0x9f2c01ab};
  EXPECT_EQ(spell(script), "s1-9f2c01ab-3.1-0.2-895.70000");
  EXPECT_EQ(parse_script(spell(script)), script);
}

TEST(Escape, AShellGetsBackEveryWord) {
  const std::vector<std::string> words = {"printf", "[%s]",    "",          "a b",
                                          "it's",   "$(x)`y`", "é\n\x1b\\", "*"};
  EXPECT_EQ(test::run_command({"bash", "-c", shell_command(words)}).output,
            "[][a b][it's][$(x)`y`][é\n\x1b\\][*]");
}

TEST(Escape, ControlCharactersAndMarkupStayText) {
  EXPECT_EQ(printable("é\x1b[2J\xff\n"), "é\\x1b[2J\\xff\n");
  EXPECT_EQ(markup_escaped("<a&>"), "&#60;a&#38;&#62;");
}

}  // namespace
}  // namespace heddle::sim
