// The three file readers: what they accept, how they refuse, and seeded damage.
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <regex>

#include "runtime/graph/symbol_block.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/io/params.hpp"
#include "runtime/io/symbol_json.hpp"
#include "tests/runtime/io/files.hpp"

namespace heddle::runtime {
namespace {

using test::array_header;
using test::bytes_of;
using test::kLayer;
using test::npy_file;
using test::params_file;
using test::replaced;
using testing::ElementsAre;
using testing::HasSubstr;

Symbol symbol(const std::string& json) {
  Symbol parsed = parse_symbol(json);
  const SymbolBlock checked(parsed, {});
  return parsed;
}

std::vector<float> values_of(const StoredArray& array) {
  std::vector<float> values(array.type.bytes() / sizeof(float));
  if (!values.empty()) std::memcpy(values.data(), array.data.get(), array.type.bytes());
  return values;
}

// Empty if it is accepted. Any other exception fails the test.
template <typename Read>
std::string refusal(const Read& read, const std::string& bytes) {
  try {
    read(bytes);
    return "";
  } catch (const InvalidArgument& error) {
    return error.what();
  }
}

std::string every_layout() {
  const std::string tail = bytes_of(1, 0, 0, 1.5F, 2.5F);
  return params_file({bytes_of(1, 2) + tail, bytes_of(0xF993FAC8U, 1, 2L) + tail,
                      array_header({2}, 1) + bytes_of(1.5, 2.5),
                      bytes_of(0xF993FACAU, 0, 0, 1, 0, 2, uint16_t{0x3E00}), bytes_of(0)},
                     {"arg:a", "aux:b", "c", "scalar", "nothing"});
}

TEST(Params, ReadsEveryLayout) {
  const std::vector<NamedArray> arrays = parse_params(every_layout());
  ASSERT_EQ(arrays.size(), 5);
  for (const int index : {0, 1, 2}) {
    EXPECT_EQ(arrays[index].name, std::string(1, 'a' + index));
    EXPECT_THAT(values_of(arrays[index].array), ElementsAre(1.5F, 2.5F));
  }
  EXPECT_EQ(arrays[3].array.type.shape.rank(), 0);
  EXPECT_THAT(values_of(arrays[3].array), ElementsAre(1.5F));
  EXPECT_EQ(arrays[4].array.type.shape.size(), 0);
}

TEST(Params, SaysWhatIsWrongAndWhere) {
  const std::string one = array_header({1}) + bytes_of(1.0F);
  for (const auto& [bytes, message] : std::vector<std::pair<std::string, const char*>>{
           {"", "the file is empty"},
           {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
           {"PK\3\4", "zip archive"},
           {"\x80\2}q", "PyTorch"},
           {bytes_of(0x112UL, 0UL, 1UL << 60),
            "at offset 16, it claims 1152921504606846976 arrays"},
           {params_file({array_header({1L << 40})}), "at offset 56, the file is cut short"},
           {params_file({array_header({1L << 40, 1L << 40})}), "at offset"},
           {params_file({array_header({-1})}), "at offset"},
           {params_file({array_header({1}, 12)}), "at offset 52, the element type 12"},
           {params_file({bytes_of(0xF993FAC9U, 1)}), "sparse"},
           {params_file({bytes_of(99)}), "at offset 24, an array claims 99 dimensions"},
           {params_file({one}, {"a", "b"}), "2 names for 1 arrays"},
           {params_file({one, one}, {"arg:a", "a"}), "a second array is named \"a\""},
       }) {
    EXPECT_THAT(refusal(parse_params, bytes), HasSubstr(message));
  }
}

TEST(Npy, ReadsWhatPeopleSave) {
  EXPECT_THAT(values_of(parse_npy(npy_file("<f8", "(2,)", bytes_of(1.5, -2.0)))),
              ElementsAre(1.5, -2));
  EXPECT_THAT(values_of(parse_npy(npy_file("|u1", "(2L,)", "\1\xff"))), ElementsAre(1, 255));
  EXPECT_THAT(values_of(parse_npy(npy_file(">f4", "()", bytes_of(0x803FU)))), ElementsAre(1));
  EXPECT_THAT(values_of(parse_npy(npy_file("|i1", "(2, 3)", "\1\4\2\5\3\6", true))),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, SaysWhatIsWrongAndWhere) {
  EXPECT_THAT(refusal(parse_npy, npy_file("|O", "(1,)", "")),
              HasSubstr("offset 10, the element type |O"));
  EXPECT_THAT(refusal(parse_npy, npy_file("<f4", "(99999999999,)", "")), HasSubstr("cut short"));
  EXPECT_THAT(refusal(parse_npy, npy_file("|u1", "(1,)", "12")), HasSubstr("1 bytes follow"));
  EXPECT_THAT(refusal(parse_npy, kLayer), HasSubstr("it is JSON"));
}

TEST(Npy, ReadsBackAnyShapeThatItWrites) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Extents extents(random() % 6);
    for (int64_t& extent : extents) extent = random() % 5;
    const Type type = {extents, static_cast<DType>(random() % 3)};
    const std::string header = npy_header(type);
    EXPECT_EQ(header.size() % 64, 0);
    EXPECT_EQ(parse_npy(header + std::string(type.bytes(), 'x')).type, type);
  }
}

TEST(SymbolJson, LoadsAsEditorsSaveIt) {
  for (const std::string& json :
       {std::string("\xEF\xBB\xBF") + kLayer, std::regex_replace(kLayer, std::regex("\n"), "\r\n"),
        replaced(kLayer, "\"2\"", "2"), replaced(kLayer, "attrs", "param"),
        replaced(kLayer, "attrs", "attr")}) {
    EXPECT_EQ(symbol(json).nodes.at(2).attributes.integer("num_hidden"), 2);
  }
}

TEST(SymbolJson, GivesAnOldBatchNormItsStatistics) {
  const Symbol old = symbol(
      replaced(replaced(kLayer, "FullyConnected", "BatchNorm"), "[1, 0, 0]]", "[1, 0], [1, 0]]"));
  const Symbol::Node& norm = old.nodes.at(old.outputs.at(0).node);
  EXPECT_EQ(old.nodes.at(norm.inputs.at(3).node).name, "fc_moving_mean");
  EXPECT_EQ(old.nodes.at(norm.inputs.at(4).node).name, "fc_moving_var");
}

TEST(SymbolJson, SaysWhatIsWrongAndWhere) {
  for (const auto& [json, message] : std::vector<std::pair<std::string, const char*>>{
           {replaced(kLayer, "[1, 0, 0]]", "[2, 0, 0]]"), "node 2 (fc) takes an input from node 2"},
           {replaced(kLayer, "[1, 0, 0]]", "[-1, 0]]"), "node 2 (fc): \"inputs\" holds [-1,0]"},
           {replaced(kLayer, "FullyConnected", "Teleport"), "node fc: there is no operator"},
           {replaced(kLayer, "\"2\"", "\"two\""), "node fc"},
           {replaced(kLayer, "[[2,", "[[7,"), "output node 7"},
           {std::string(kLayer, 40), "at offset 40, the file is cut short"},
           {replaced(kLayer, "\"heads\"", "heads"), "line 9"},
           {"{\"a\":" + std::string(1'000'000, '['), "nested more than 64 deep"},
           {"{\"model\": 1}", "no MXNet symbol"},
           {"<!DOCTYPE html>", "HTML"},
       }) {
    EXPECT_THAT(refusal(symbol, json), HasSubstr(message));
  }
}

// Changes, removes or repeats a few bytes, or puts in a number that tends to break things.
std::string damaged(std::string bytes, std::mt19937& random) {
  const std::array<std::string, 7> extremes = {
      bytes_of(-1L), bytes_of(1L << 62),     bytes_of(INT32_MAX),
      bytes_of(0),   "99999999999999999999", "-1",
      "[]"};
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    const size_t at = random() % bytes.size();
    const std::string& extreme = extremes[random() % extremes.size()];
    const size_t length = 1 + random() % 8;
    const auto kind = random() % 4;
    if (kind == 0) bytes[at] = static_cast<char>(random());
    if (kind == 1) bytes.erase(at, length);
    if (kind == 2) bytes.insert(at, bytes.substr(random() % bytes.size(), length));
    if (kind == 3) bytes.replace(at, extreme.size(), extreme);
  }
  return bytes;
}

// HEDDLE_FUZZ_ROUNDS makes it a longer campaign.
template <typename Read>
void expect_robust(const Read& read, const std::string& sound) {
  ASSERT_EQ(refusal(read, sound), "");
  for (size_t size = 1; size < sound.size(); ++size) {
    EXPECT_THAT(refusal(read, sound.substr(0, size)), HasSubstr("at offset"));
  }
  const char* asked = std::getenv("HEDDLE_FUZZ_ROUNDS");
  const int rounds = asked == nullptr ? 3000 : std::stoi(asked);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string message = refusal(read, damaged(sound, random));
    ASSERT_LT(message.size(), 1000) << "in round " << round;
    refused += message.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, rounds / 2);
  EXPECT_LT(refused, rounds);
}

TEST(Damage, ToParams) {
  const auto read = [](const std::string& bytes) {
    for (const NamedArray& named : parse_params(bytes)) {
      EXPECT_LE(values_of(named.array).size(), bytes.size());
    }
  };
  expect_robust(read, every_layout());
}

TEST(Damage, ToNpy) {
  const auto read = [](const std::string& bytes) {
    EXPECT_LE(values_of(parse_npy(bytes)).size(), bytes.size());
  };
  expect_robust(read, npy_file(">f2", "(2, 3)", std::string(12, 'x'), true));
}

TEST(Damage, ToSymbols) {
  const std::string answers = read_file(ANSWERS ".tsv", SIZE_MAX);
  const size_t loop = answers.find('\t', answers.find("\nforeach\t")) + 1;
  expect_robust(symbol, kLayer);
  expect_robust(symbol, answers.substr(loop, answers.find('\n', loop) - loop));
}

TEST(Files, AFailedWriteLosesNothing) {
  const std::string folder = text(testing::TempDir(), "heddle-files-", getpid());
  const std::string path = folder + "/kept";
  std::filesystem::create_directories(folder);
  write_file(path, "old");
  std::filesystem::create_directories(path + ".partial/blocked");
  EXPECT_THAT(refusal([&](const std::string& bytes) { write_file(path, bytes); }, "new"),
              HasSubstr("cannot write"));
  EXPECT_EQ(read_file(path, 3), "old");
  EXPECT_THAT(refusal([](const std::string& name) { read_file(name, 2); }, path),
              HasSubstr("larger than the limit"));
  EXPECT_THAT(refusal(load_symbol, folder), HasSubstr("Is a directory"));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace heddle::runtime
