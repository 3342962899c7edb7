// Loading: fat binaries, linking, and PTX that is damaged or not modelled.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sim/base/random.hpp"
#include "sim/ptx/load/image_choice.hpp"
#include "tests/sim/ptx/bench.hpp"

namespace heddle::sim::ptx {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kHeader = ".version 9.0\n.target sm_80\n.address_size 64\n";

struct Wrapper {
  uint32_t magic = 0x466243b1;
  uint32_t version = 1;
  const char* container = nullptr;
  const char* const* linked = nullptr;
};

std::unique_ptr<Module> load(const Wrapper& wrapper) {
  const FatBinary binary = read_fat_binary(&wrapper);
  return Module::load(device_code_for(binary, gpu_for({&binary, 1})));
}

std::unique_ptr<Module> load(const std::string& container) {
  return load(Wrapper{.container = container.data()});
}

int add_one_to_41(std::unique_ptr<Module> module) {
  Bench bench(std::move(module));
  int* out = bench.zeros(1);
  bench.run("direct", 1, 1, bench.array<int>({41}), out, out, int64_t{0});
  return *out;
}

TEST(FatBinary, LoadsEveryCompression) {
  for (const char* name : {"zstd.fatbin", "lz4.fatbin", "plain.fatbin"}) {
    EXPECT_EQ(add_one_to_41(load(read_device_code(name))), 42) << name;
  }
}

TEST(FatBinary, FindsThePtxOfLinkedObjects) {
  const std::string machine_code = read_device_code("no_ptx.fatbin");
  const std::string object = read_device_code("zstd.fatbin");
  const std::array<const char*, 3> linked = {machine_code.data(), object.data(), nullptr};
  const Wrapper wrapper{.version = 2, .container = machine_code.data(), .linked = linked.data()};
  EXPECT_EQ(add_one_to_41(load(wrapper)), 42);
}

TEST(FatBinary, SaysWhatToDoWithoutPtx) {
  EXPECT_THAT([] { load(read_device_code("no_ptx.fatbin")); },
              ThrowsMessage<LoadError>(AllOf(HasSubstr("no PTX"), HasSubstr("heddle nvcc"))));
}

TEST(FatBinary, NamesThePlaceOfDamage) {
  std::string container = read_device_code("zstd.fatbin");
  container.replace(container.size() / 2, 40, 40, 'x');
  EXPECT_THAT([&] { load(container); }, ThrowsMessage<LoadError>(HasSubstr("damaged at byte 16")));
}

TEST(Module, NamesTheLineOfDamage) {
  EXPECT_THAT([] { Bench(kHeader + ".entry k() {\n  add.s32 %r1 %r2;\n}"); },
              ThrowsMessage<LoadError>(
                  HasSubstr("line 5 (  add.s32 %r1 %r2;): expected ';' but found '%r2'")));
}

TEST(Module, NamesTheLineOfAVariableWithoutAType) {
  EXPECT_THAT([] { Bench(kHeader + ".global .u33 count;"); },
              ThrowsMessage<LoadError>(AllOf(HasSubstr("line 4"), HasSubstr("expected a type"))));
}

TEST(Module, NamesTheLineOfAStatementThatMakesNoSense) {
  for (const char* statement : {"bra nowhere;", "mov.u32 %r, %gone;", "add.s32 %r, %r;", "mvo;"}) {
    Bench bench(kHeader + ".entry k() {\n.reg .b32 %r;\n" + statement + "\n}");
    EXPECT_EQ(bench.run("k", 1, 1).end, SliceEnd::kFaulted) << statement;
    EXPECT_THAT(bench.findings(), HasSubstr("at line 6 of the program's PTX"));
  }
}

TEST(Module, LinksVisibleNamesAndKeepsOthersApart) {
  const std::array texts = {kHeader + R"(
      .extern .func (.param .b32 result) other();
      .extern .global .u32 common;
      .global .u32 own = 1;
      .visible .entry k(.param .u64 out) {
        .reg .b32 %r<4>; .reg .b64 %rd; .param .b32 result;
        call.uni (result), other, ();
        ld.param.b32 %r0, [result]; ld.global.u32 %r1, [own]; ld.global.u32 %r2, [common];
        add.s32 %r3, %r0, %r1; add.s32 %r3, %r3, %r2;
        ld.param.u64 %rd, [out]; st.u32 [%rd], %r3;
      })",
                            kHeader + R"(
      .visible .global .u32 common = 20;
      .global .u32 own = 3 * (1 << 2) * 25;
      .visible .func (.param .b32 result) other() {
        .reg .b32 value; ld.global.u32 value, [own]; st.param.b32 [result], value; ret;
      })"};
  Bench bench(Module::load_text(texts));
  int* out = bench.zeros(1);
  bench.run("k", 1, 1, out);
  EXPECT_EQ(*out, 321);
  EXPECT_EQ(bench.module->prepare("other"), nullptr);
}

TEST(Module, RefusesWhatIsNotModelledOnlyWhenItIsReached) {
  Bench bench(kHeader + R"(
      .entry k(.param .u32 reach) {
        .reg .b32 %r; .reg .pred %p;
        ld.param.u32 %r, [reach]; setp.ne.u32 %p, %r, 0;
        @%p tcgen05.fence::before_thread_sync;
        @%p add.unheard_of.s32 %r, %r, %r;
      })");
  EXPECT_EQ(bench.run("k", 1, 32, 0).end, SliceEnd::kFinished);
  EXPECT_EQ(bench.run("k", 1, 32, 1).end, SliceEnd::kFaulted);
  EXPECT_THAT(bench.findings(), HasSubstr("not-modelled: The PTX instruction 'tcgen05.fence"));
  const std::vector<Unmodelled> all = bench.module->unmodelled();
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all[1].kernel + " " + all[1].instruction, "k add.unheard_of.s32");
}

TEST(Module, ListsWhatIsModelled) {
  EXPECT_THAT(modelled(), testing::IsSupersetOf({testing::Field(&Modelled::name, "shfl"),
                                                 testing::Field(&Modelled::name, "%tid"),
                                                 testing::Field(&Modelled::name, "vprintf")}));
}

// Cuts, overwrites, or swaps one word for another from the same text.
std::string damage(std::string text, Random& random) {
  const auto word_at = [&](size_t place) {
    constexpr const char* kBreaks = " \t\n,;.[]{}()+";
    const size_t begin = text.find_last_of(kBreaks, place) + 1;
    return std::pair(begin, std::min(text.find_first_of(kBreaks, begin), text.size()) - begin);
  };
  for (uint64_t left = 1 + random.below(4); left > 0; --left) {
    const auto [begin, size] = word_at(random.below(text.size()));
    const auto [other, other_size] = word_at(random.below(text.size()));
    const std::array<std::string, 6> replacements = {
        text.substr(other, other_size),
        text.substr(other, other_size),
        "",
        std::string(1, static_cast<char>(random.next())),
        std::to_string(random.next() >> random.below(64)),
        text.substr(other, random.below(200))};
    text.replace(begin, size, replacements[random.below(replacements.size())]);
  }
  return text;
}

TEST(Module, SurvivesDamagedPtx) {
  const char* setting = std::getenv("HEDDLE_FUZZ_ROUNDS");
  const int rounds = setting != nullptr ? std::atoi(setting) : 300;
  const std::array texts = {read_device_code("language.optimized.ptx"),
                            read_device_code("pointers.debug.ptx")};
  Random random(1);
  int refused = 0;
  int launches = 0;
  for (int round = 0; round < rounds; ++round) {
    try {
      Bench bench(damage(texts[round % 2], random));
      for (const char* name : {"arithmetic", "state_spaces", "calls", "warp_functions", "barriers",
                               "groups", "print", "direct", "through_a_call"}) {
        if (bench.module->prepare(name) == nullptr) continue;
        bench.config.dynamic_shared_bytes = 512;
        const int* memory = bench.zeros(4096);
        if (bench.module->prepare(name)->parameter_bytes > 32) continue;
        // Damage may widen a parameter, so there is room behind each argument.
        const std::array<const int*, 4> argument = {memory};
        bench.start(name, {1}, {128}, argument, argument, argument)->run(bench);
        ++launches;
      }
    } catch (const LoadError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 10);
  EXPECT_GT(launches, rounds / 10);
}

}  // namespace
}  // namespace heddle::sim::ptx
