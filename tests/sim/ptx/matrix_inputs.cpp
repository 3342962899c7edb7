// The inputs of a tensor-core case, and the kernel that applies its instruction to them.
#include <map>

#include "sim/base/random.hpp"
#include "tests/sim/ptx/matrix_cases.hpp"

namespace heddle::sim::ptx {
namespace {

enum Flavour : uint32_t { kWhole, kNearOne, kAnySize, kTiny, kNotFinite, kMostlyZero };

struct FloatBits {
  int exponent = 0;
  int fraction = 0;
};

FloatBits float_bits(const std::string& type) {
  static const std::map<std::string, FloatBits> formats = {
      {"e4m3", {4, 3}},  {"e5m2", {5, 2}}, {"f16", {5, 10}}, {"bf16", {8, 7}},
      {"tf32", {8, 23}}, {"f32", {8, 23}}, {"f64", {11, 52}}};
  return formats.contains(type) ? formats.at(type) : FloatBits();
}

uint64_t random_element(FloatBits bits, Flavour flavour, Random& random) {
  const uint64_t top = (uint64_t{1} << bits.exponent) - 1;
  const uint64_t ones = (uint64_t{1} << bits.fraction) - 1;
  const uint64_t sign = random.below(2) << (bits.exponent + bits.fraction);
  uint64_t fraction = random.next() & ones;
  uint64_t exponent = top / 2 - 3 + random.below(7);
  if (flavour == kWhole) {
    exponent = top / 2 + 1 + random.below(2);
    fraction &= ~(ones >> 1);
  } else if (flavour == kAnySize) {
    exponent = random.below(top);
    if (random.below(2) == 0) return sign;
  } else if (flavour == kNotFinite && random.below(64) == 0) {
    exponent = top;
    fraction = std::array{uint64_t{0}, uint64_t{0}, uint64_t{1}, ones}[random.below(4)];
  } else if (flavour == kMostlyZero && random.below(8) != 0) {
    return random.below(8) == 0 ? 0 : uint64_t{1} << (bits.exponent + bits.fraction);
  } else if (flavour == kTiny) {
    exponent = random.below(3);
    fraction >>= random.below(bits.fraction);
  }
  return sign | exponent << bits.fraction | fraction;
}

uint64_t random_word(const std::string& type, FloatBits bits, Flavour flavour, Random& random) {
  uint64_t word = 0;
  if (bits.exponent != 0) {
    for (int shift = 0; shift < 64; shift += 1 + bits.exponent + bits.fraction) {
      word |= random_element(bits, flavour, random) << shift;
    }
  } else if (type.starts_with("digits ")) {
    for (int shift = 0; shift < 64; shift += 4) {
      word |= std::stoull(type.substr(7 + random.below(type.size() - 7), 1), nullptr, 16) << shift;
    }
  } else if (type == "s32" && flavour >= kTiny) {
    // Near both ends of the range, where sums overflow.
    for (int shift = 0; shift < 64; shift += 32) {
      const uint64_t reach = uint64_t{1} << (4 + random.below(15));
      word |= (0x80000000 - reach + random.below(2 * reach)) << shift;
    }
  } else {
    word = random.next();
  }
  return word;
}

uint32_t cell_bytes(const MatrixCase::Input& input) {
  return input.type == "f64" ? 8 : 4;
}

uint32_t bytes_of(const MatrixCase::Input& input, uint32_t threads) {
  return input.bytes + input.registers * threads * cell_bytes(input);
}

// `text` with each $ replaced by `letter`, and each # by the next of `numbers`.
std::string filled(const std::string& text, char letter, const std::vector<uint32_t>& numbers) {
  std::string result;
  for (size_t next = 0; const char sign : text) {
    result +=
        sign == '#' ? std::to_string(numbers[next++]) : std::string(1, sign == '$' ? letter : sign);
  }
  return result;
}

// Loads the registers of an operand, or stores those of the result.
std::string transfers(const MatrixCase::Input& input, char letter, uint32_t threads) {
  const uint32_t cell = cell_bytes(input);
  std::string text = filled("mad.wide.u32 place, thread, #, $_global;\n", letter, {cell});
  for (uint32_t index = 0; index < input.registers; ++index) {
    const uint32_t offset = index * threads * cell;
    text += letter == 'd' ? filled("st.b# [place+#], $#;\n", letter, {cell * 8, offset, index})
                          : filled("ld.b# $#, [place+#];\n", letter, {cell * 8, index, offset});
  }
  return text;
}

std::string declarations(const MatrixCase::Input& input, char letter) {
  return filled(".reg .b64 $_global; .reg .b# $<#>;\n", letter,
                {cell_bytes(input) * 8, input.registers + 1});
}

constexpr const char* kCopyToShared = R"(.shared .align 1024 .b8 $_shared[#];
mul.lo.u32 offset, thread, 16;
$_more:
mad.wide.u32 place, offset, 1, $_global;
ld.v4.b32 {t0, t1, t2, t3}, [place];
mov.u32 cell, $_shared;
add.u32 cell, cell, offset;
st.shared.v4.b32 [cell], {t0, t1, t2, t3};
add.u32 offset, offset, #;
setp.lt.u32 p, offset, #;
@p bra $_more;
fence.proxy.async;
bar.sync 0;
)";

}  // namespace

size_t MatrixCase::answer_count() const {
  return size_t{blocks()} * bytes_of(result, threads) / 8;
}

std::vector<uint64_t> MatrixCase::inputs() const {
  Random random(name.size());
  std::vector<uint64_t> words;
  for (uint32_t block = 0; block < blocks(); ++block) {
    for (const Input& input : operands) {
      Flavour flavour{block % kFlavours};
      // The product of two tiny values would say nothing.
      if (flavour == kTiny && &input == &operands[1]) flavour = kNearOne;
      const FloatBits bits = float_bits(input.type);
      for (uint32_t count = bytes_of(input, threads) / 8; count > 0; --count) {
        words.push_back(random_word(input.type, bits, flavour, random));
      }
    }
  }
  return words;
}

std::string MatrixCase::module() const {
  std::string text = R"(.version 9.0
.target sm_90a
.address_size 64
.entry operation(.param .u64 inputs, .param .u64 answers) {
.reg .b64 source, place, left, right;
.reg .b32 thread, block, offset, cell, t<4>;
.reg .pred p;
mov.u32 thread, %tid.x;
mov.u32 block, %ctaid.x;
ld.param.u64 source, [inputs];
)";
  uint32_t block_bytes = 0;
  for (const Input& input : operands) block_bytes += bytes_of(input, threads);
  text += filled("mad.wide.u32 source, block, #, source;\n", ' ', {block_bytes});
  for (size_t index = 0; const Input& input : operands) {
    const char letter = "abce"[index++];
    text += declarations(input, letter);
    text += filled("mov.b64 $_global, source; add.u64 source, source, #;\n", letter,
                   {bytes_of(input, threads)});
    text += transfers(input, letter, threads);
    if (input.bytes == 0) continue;
    text += filled(kCopyToShared, letter, {input.bytes, threads * 16, input.bytes});
  }
  text += declarations(result, 'd');
  text += filled("ld.param.u64 place, [answers]; mad.wide.u32 $_global, block, #, place;\n", 'd',
                 {bytes_of(result, threads)});
  return text + code + "\n" + transfers(result, 'd', threads) + "}\n";
}

}  // namespace heddle::sim::ptx
