// The inputs of an operation, and the kernel that applies it to them.
#include <algorithm>
#include <bit>

#include "sim/base/random.hpp"
#include "tests/sim/ptx/operations.hpp"

namespace heddle::sim::ptx {
namespace {

// Cases from here on are random; those before combine edge values.
constexpr uint32_t kEdgeCases = 1024;
constexpr uint32_t kEdges = 32;

uint64_t integer_edge(Type type, uint32_t index) {
  const uint64_t top = uint64_t{1} << (type.bits() - 1);
  const std::array<uint64_t, kEdges / 2> edges = {
      0, 1, 2, 7, 16, 31, 32, 33, 64, 255, 0x1001, 0x10001, 0x1000001, top - 1, top, top / 2 + 1};
  return index % 2 == 0 ? edges[index / 2] : ~edges[index / 2];
}

int fraction_bits(Type type) {
  if (type.bytes == 2) return type == kBF16 ? 7 : 10;
  return type.bytes == 4 ? 23 : 52;
}

uint64_t float_one(Type type) {
  return ((uint64_t{1} << (type.bits() - 2 - fraction_bits(type))) - 1) << fraction_bits(type);
}

uint64_t float_edge(Type type, uint32_t index) {
  const uint64_t sign = uint64_t{1} << (type.bits() - 1);
  const uint64_t unit = uint64_t{1} << fraction_bits(type);
  const uint64_t infinity = sign - unit;
  const uint64_t one = float_one(type);
  const auto power = [&](int exponent) { return std::min(one + exponent * unit, infinity); };
  const std::array<uint64_t, kEdges / 2> edges = {0,
                                                  1,
                                                  unit - 1,
                                                  unit,
                                                  one - unit,
                                                  one - 1,
                                                  one,
                                                  one + 1,
                                                  one + unit / 2,
                                                  power(1) + unit / 4,
                                                  power(31),
                                                  power(63),
                                                  infinity - 1,
                                                  infinity,
                                                  infinity + 1,
                                                  infinity + unit / 2 + 5};
  return edges[index / 2] | (index % 2 == 0 ? 0 : sign);
}

uint64_t random_float(Type type, Random& random) {
  const uint64_t bits = random.next() >> (64 - type.bits());
  if (random.below(4) == 0) return bits;
  // Near one, where sums cancel and conversions matter, and often with few digits, to make ties.
  const uint64_t unit = uint64_t{1} << fraction_bits(type);
  const uint64_t dropped = random.below(2) * random.below(fraction_bits(type));
  const uint64_t magnitude = float_one(type) + (random.below(28) - 12) * unit + bits % unit;
  return magnitude >> dropped << dropped | (bits >> (type.bits() - 1) << (type.bits() - 1));
}

uint64_t value(Type type, uint32_t edge, bool is_random, Random& random) {
  if (type == kPred) return random.below(64) < 2 * edge;
  if (type.packed) {
    const uint64_t high = value(type.element(), random.below(kEdges), is_random, random);
    return high << 16 | value(type.element(), edge, is_random, random);
  }
  if (type.is_float()) return is_random ? random_float(type, random) : float_edge(type, edge);
  const uint64_t bits = random.next();
  const uint64_t result = is_random ? bits >> random.below(64) : integer_edge(type, edge);
  return result & ~uint64_t{0} >> (64 - type.bits());
}

// Bytes travel in 32-bit registers.
std::string register_type(Type type) {
  if (type == kPred) return ".pred";
  return ".b" + std::to_string(type.bytes == 1 ? 32 : type.bits());
}

}  // namespace

std::vector<uint64_t> OperationCase::inputs() const {
  Random random(types.size());
  std::vector<uint64_t> result(size_t{kCases} * kInputs);
  for (uint32_t index = 0; index < kCases; ++index) {
    const bool is_random = index >= (types.size() == 2 ? kEdges : kEdgeCases);
    for (size_t input = 0; input + 1 < types.size(); ++input) {
      const uint32_t edge = input < 2 ? (index >> 5 * input) % kEdges : random.below(kEdges);
      result[index * kInputs + input] = value(types[input + 1], edge, is_random, random);
    }
  }
  return result;
}

std::string OperationCase::module() const {
  std::string text = R"(.version 9.0
.target sm_90
.address_size 64
.entry operation(.param .u64 inputs, .param .u64 answers) {
  .reg .b64 source, cell, shared_cell, wide;
  .reg .b32 thread, block;
  .reg .b16 x, y;
  .reg .pred p;
  .shared .align 8 .b8 cells[2048];
  mov.u32 thread, %tid.x;
  mov.u32 block, %ctaid.x;
  cvta.shared.u64 shared_cell, cells;
  mad.wide.u32 shared_cell, thread, 8, shared_cell;
  mad.lo.u32 thread, block, 256, thread;
  ld.param.u64 source, [inputs];
  mad.wide.u32 source, thread, 32, source;
  ld.param.u64 cell, [answers];
  mad.wide.u32 cell, thread, 8, cell;
)";
  const std::string result = register_type(types[0]);
  text += ".reg " + result + " d, t;\n";
  for (size_t input = 0; input + 1 < types.size(); ++input) {
    const std::string type = register_type(types[input + 1]);
    const std::string name(1, "abce"[input]);
    const std::string place = ", [source+" + std::to_string(input * 8) + "];\n";
    text.append(".reg ").append(type).append(" ").append(name).append(";\n");
    if (type == ".pred") {
      text.append("ld.u64 wide").append(place).append("setp.ne.u64 ").append(name) +=
          ", wide, 0;\n";
    } else {
      text.append("ld").append(type).append(" ").append(name).append(place);
    }
  }
  if (code.starts_with("atom")) {
    const std::string place = code.find("shared") != std::string::npos ? "[shared_cell]" : "[cell]";
    text += "st" + result + place + ", a;\n" + code + "\nld" + result + " d, " + place + ";\n";
  } else {
    text += code + "\n";
  }
  text += result == ".pred" ? "selp.u64 wide, 1, 0, d;\nst.u64 [cell], wide;\n"
                            : "st" + result + " [cell], d;\n";
  return text + "}\n";
}

std::vector<uint64_t> OperationCase::summary(const std::vector<uint64_t>& answers) const {
  std::vector<uint64_t> result;
  if (relative_error != 0 || absolute_error != 0) {
    for (uint32_t index = 0; index < kCases; index += index < kEdges ? 1 : kSampleStep) {
      result.push_back(answers[index]);
    }
    return result;
  }
  return {hash_of(answers)};
}

uint64_t hash_of(const std::vector<uint64_t>& answers) {
  uint64_t hash = 0;
  for (const uint64_t answer : answers) hash = scramble(hash + answer + 1);
  return hash;
}

}  // namespace heddle::sim::ptx
