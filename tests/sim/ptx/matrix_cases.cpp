#include "tests/sim/ptx/matrix_cases.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include "tests/sim/ptx/operations.hpp"

namespace heddle::sim::ptx {
namespace {

using Cases = std::vector<MatrixCase>;

constexpr uint32_t kTileBytes = 10240;

uint32_t bits_of(const std::string& type) {
  static const std::map<std::string, uint32_t> sizes = {
      {"b1", 1},   {"s4", 4},    {"u4", 4},    {"s8", 8},   {"u8", 8},   {"e4m3", 8}, {"e5m2", 8},
      {"f16", 16}, {"bf16", 16}, {"tf32", 32}, {"f32", 32}, {"s32", 32}, {"f64", 64}};
  return sizes.contains(type) ? sizes.at(type) : 0;
}

// What the modifiers of an instruction say.
struct Spelling {
  explicit Spelling(const std::string& text) : is_sparse(text.find(".sp") != std::string::npos) {
    for (const std::string& word : split(text.substr(0, text.find(' ')), '.')) {
      std::sscanf(word.c_str(), "m%un%uk%u", &m, &n, &k);  // NOLINT(cert-err34-c)
      if (bits_of(word) != 0) types.push_back(word);
    }
  }

  uint32_t m = 0;
  uint32_t n = 0;
  uint32_t k = 0;
  bool is_sparse;
  std::vector<std::string> types;
};

MatrixCase::Input fragment(const std::string& type, uint32_t elements) {
  return {type, elements * bits_of(type) / 32 / std::max(32U, bits_of(type))};
}

// "{a0, a1}"
std::string vector_of(char letter, const MatrixCase::Input& input) {
  std::string text;
  for (uint32_t index = 0; index < input.registers; ++index) {
    text.append(index == 0 ? "{" : ", ").append(1, letter).append(std::to_string(index));
  }
  return text + "}";
}

MatrixCase::Input metadata(const std::string& spelling, const std::string& type) {
  if (type == "tf32") return {"digits 4e", 1};
  return {spelling.starts_with("mma.sp.") ? "digits 12346789bcde" : "digits 489cde", 1};
}

// After a space, a sparse product has its selector.
MatrixCase warp_product(const std::string& name) {
  Spelling is(name);
  if (is.types.size() == 2) is.types = {is.types[0], "f16", "f16", is.types[1]};
  const uint32_t copies = is.types[1] == "f16" && is.k == 4 ? 4 : 1;
  MatrixCase result{name};
  auto& [a, b, c, e] = result.operands;
  a = fragment(is.types[1], copies * is.m * is.k / (is.is_sparse ? 2 : 1));
  b = fragment(is.types[2], copies * is.n * is.k);
  c = fragment(is.types[3], copies * is.m * is.n);
  result.result = fragment(is.types[0], copies * is.m * is.n);
  if (name.starts_with("wmma") && is.types[1] == "f16") a.registers = b.registers = 8;
  result.code = name.substr(0, name.find(' ')) + " " + vector_of('d', result.result) + ", " +
                vector_of('a', a) + ", " + vector_of('b', b) + ", " + vector_of('c', c);
  if (is.is_sparse) {
    e = metadata(name, is.types[1]);
    result.code += ", e0," + name.substr(name.find(' '));
  }
  result.code += ";";
  return result;
}

// After a space comes the stride, if there is one.
MatrixCase fragment_transfer(const std::string& name) {
  const Spelling is(name);
  const char matrix = split(name, '.')[2][0];
  const std::string& type = is.types[0];
  MatrixCase::Input registers =
      fragment(type, (matrix == 'b' ? is.k : is.m) * (matrix == 'a' ? is.k : is.n));
  if (type == "f16" && matrix < 'c') registers.registers = 8;
  const size_t space = std::min(name.find(' '), name.size());
  const std::string end = (space < name.size() ? "," + name.substr(space) : "") + ";";
  const std::string opcode = name.substr(0, space);
  MatrixCase result{name};
  if (matrix == 'd') {
    result.operands[0] = {type == "f64" ? type : "bits", registers.registers};
    result.result = {"bits", 0, space < name.size() ? 2048U : 1024U};
    result.code = opcode + " [d_global], " + vector_of('a', registers) + end;
  } else {
    result.operands[0] = {"bits", 0, 2048};
    result.result = registers;
    const char* place = name.find(".shared") != std::string::npos ? ", [a_shared]" : ", [a_global]";
    result.code = opcode + " " + vector_of('d', registers) + place + end;
  }
  return result;
}

MatrixCase matrix_move(const std::string& name) {
  const size_t count = name.find(".x");
  const MatrixCase::Input registers{"bits", count == name.npos ? 1U : name[count + 2] - '0'};
  // Each lane names another row.
  const std::string row =
      "mul.lo.u32 offset, thread, 80; and.b32 offset, offset, 511; mov.u32 cell, b_shared;"
      "add.u32 cell, cell, offset;";
  MatrixCase result{name};
  result.operands = {registers, {"bits", 0, 512}};
  result.result = registers;
  if (name.starts_with("mov")) {
    result.code = name + " d0, a0;";
  } else if (name.starts_with("ld")) {
    result.code = row + name + " " + vector_of('d', registers) + ", [cell];";
  } else {
    result.result.registers = 4;
    result.code = row + name + " [cell], " + vector_of('a', registers) +
                  "; bar.sync 0; ld.shared.v4.b32 {d0, d1, d2, d3}, [cell];";
  }
  return result;
}

// After the opcode come A's descriptor or "a" for registers, B's, and the remaining operands. A
// descriptor is given in hexadecimal, and the address of its tile is added.
MatrixCase warpgroup_product(const std::string& name) {
  const Spelling is(name);
  const std::vector<std::string> words = split(name, ' ');
  MatrixCase result{name, {}, 128};
  auto& [a, b, c, e] = result.operands;
  const auto describe = [](const std::string& target, const char* tile, const std::string& bits) {
    return "mov.u64 " + target + ", " + tile + "; shr.u64 " + target + ", " + target +
           ", 4; add.u64 " + target + ", " + target + ", 0x" + bits + ";\n";
  };
  const bool is_in_registers = words[1] == "a";
  a = is_in_registers ? MatrixCase::Input{is.types[1], 4}
                      : MatrixCase::Input{is.types[1], 0, kTileBytes};
  b = {is.types[2], 0, kTileBytes};
  c = result.result = fragment(is.types[0], 16 * is.n);
  if (is.is_sparse) e = metadata(name, is.types[1]);
  if (!is_in_registers) result.code = describe("left", "a_shared", words[1]);
  result.code += describe("right", "b_shared", words[2]);
  for (uint32_t index = 0; index < c.registers; ++index) {
    result.code += "mov.b32 d" + std::to_string(index) + ", c" + std::to_string(index) + ";";
  }
  result.code += "wgmma.fence.sync.aligned;\n" + words[0] + " " + vector_of('d', c) + ", " +
                 (is_in_registers ? vector_of('a', a) : "left") + ", right, " +
                 (is.is_sparse ? "e0, " : "") + words[3] +
                 ";\nwgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;";
  return result;
}

void add(Cases& cases, MatrixCase (*make)(const std::string&),
         const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    for (const std::string& name : expand(pattern)) cases.push_back(make(name));
  }
}

void add_warp_products(Cases& cases) {
  const std::string dense = "mma.sync.aligned.";
  const std::string sparse = "mma.sp<|::ordered_metadata>.sync.aligned.";
  const std::string ordered = "mma.sp::ordered_metadata.sync.aligned.";
  const std::string halves = ".row.col.<f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32>";
  const std::string bytes = ".row.col<|.satfinite>.s32.<s8.s8|u8.s8|u8.u8>.s32";
  const std::string nibbles = ".row.col<|.satfinite>.s32.<s4.s4|s4.u4|u4.u4>.s32";
  const std::string eights = "<e4m3.e4m3|e4m3.e5m2|e5m2.e5m2>";
  const std::string wmma = "wmma.mma.sync.aligned.<row.col|col.row>.";
  const std::string shapes = "<m16n16k16|m8n32k16|m32n8k16>";
  add(cases, warp_product,
      {dense + "m16n8k<8|16>" + halves,
       dense + "m8n8k4.<row|col>.<row|col>.<f16.f16.f16.f16|f32.f16.f16.f16|f32.f16.f16.f32>",
       dense + "m16n8k<4|8>.row.col.f32.tf32.tf32.f32",
       dense + "m16n8k<16|32>.row.col.f32." + eights + ".f32",
       dense + "m16n8k<16|32>.row.col.f16." + eights + ".f16",
       dense + "<m8n8k4|m16n8k4|m16n8k8|m16n8k16>.row.col<|.rz|.rm|.rp>.f64.f64.f64.f64",
       dense + "<m8n8k16|m16n8k16|m16n8k32>" + bytes,
       dense + "<m8n8k32|m16n8k32|m16n8k64>" + nibbles,
       dense + "<m8n8k128|m16n8k128|m16n8k256>.row.col.s32.b1.b1.s32.<and|xor>.popc",
       sparse + "m16n8k16" + halves + " <0|3>",
       sparse + "m16n8k32" + halves + " <0|1>",
       ordered + "m16n8k8.row.col.f32.tf32.tf32.f32 <0|1|2>",
       ordered + "m16n8k16.row.col.f32.tf32.tf32.f32 <0|1>",
       ordered + "m16n8k32" + bytes + " <0|1>",
       sparse + "m16n8k64" + bytes + " 0",
       ordered + "m16n8k64" + nibbles + " <0|1>",
       ordered + "m16n8k128" + nibbles + " 0",
       ordered + "m16n8k64.row.col.f32." + eights + ".f32 0",
       wmma + shapes + ".<f16|f32>.<f16|f32>",
       wmma + shapes + ".f32.bf16.bf16.f32",
       wmma + shapes + ".s32.<s8.s8|u8.u8>.s32<|.satfinite>",
       wmma + "m16n16k8.f32.tf32.tf32.f32",
       wmma + "m8n8k4<|.rz>.f64.f64.f64.f64",
       "wmma.mma.sync.aligned.row.col.m8n8k32.s32.<s4.s4|u4.u4>.s32<|.satfinite>",
       "wmma.mma.<and|xor>.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32"});
}

void add_transfers(Cases& cases) {
  const std::string shapes = "<m16n16k16|m8n32k16|m32n8k16>";
  const std::string either = ".sync.aligned.<row|col>.";
  const std::string sums = "wmma.<load.c|store.d>" + either;
  add(cases, fragment_transfer,
      {"wmma.load.<a|b>" + either + shapes + ".<f16|bf16|s8>",
       "wmma.load.<a|b>" + either + "<m16n16k8.tf32|m8n8k4.f64>",
       "wmma.load.<a.sync.aligned.row|b.sync.aligned.col>.<m8n8k32.s4|m8n8k128.b1>",
       "wmma.load.<a.sync.aligned.row|b.sync.aligned.col>.<m8n8k32.u4|m8n8k128.b1> 256",
       sums + shapes + ".<f16|f32|s32>",
       sums + "<m16n16k8.f32|m8n8k4.f64|m8n8k32.s32|m8n8k128.s32>",
       "wmma.load.<a|b>" + either + "m16n16k16<.shared|.global>.<f16|u8> 48",
       sums + "m16n16k16.global.<f16|f32> 24"});
  add(cases, matrix_move,
      {"<ld|st>matrix.sync.aligned.m8n8.<x1|x2|x4><|.trans>.shared.b16",
       "movmatrix.sync.aligned.m8n8.trans.b16"});
}

void add_warpgroup_products(Cases& cases) {
  const std::string dense = "wgmma.mma_async.sync.aligned.m64";
  const std::string sparse = "wgmma.mma_async.sp.sync.aligned.m64";
  const std::string plain = " <a|1000080000> 1000080000 ";
  const std::string wide = " <a|1000080000> 2000080000 ";
  const std::string eights = "<f16|f32>.<e4m3.e4m3|e4m3.e5m2|e5m2.e5m2>";
  const std::string bytes = "<|.satfinite>.s32.<s8.s8|u8.s8|u8.u8>";
  // No swizzle, and those of 128, 64 and 32 bytes.
  const std::string swizzles =
      "<0000001000080000|4000004000010000|8000002000010000|c000001000010000>";
  const std::string transposed =
      "<0000000800400000|4000004000800000|8000004000200000|c000004000100000>";
  // They start in the middle of a row, and at a later row with and without a base offset.
  const std::string moved =
      "<4000004000010002|4000004000010018|4006004000010018|8000002000010008|8002002000010008|"
      "8006002000010000|c002001000010008|c000001000010008|4000004000010007|4000004800010000|"
      "0002001000080001>";
  add(cases, warpgroup_product,
      {dense + "n8k16.<f16.f16.f16|f32.f16.f16|f32.bf16.bf16> a 1000080000 <0|1>,<1,1|-1,1|1,-1>,0",
       dense + "n8k16.<f16|f32>.f16.f16 1000080000 1000080000 1,-1,-1,0,0",
       dense + "n256k16.f16.f16.f16 a 1000080000 1,1,1,0",
       dense + "n24k16.f16.f16.f16 " + swizzles + " 1000080000 1,1,1,0,0",
       dense + "n24k16.f16.f16.f16 a " + swizzles + " 1,1,1,0",
       dense + "n8k16.f16.f16.f16 " + transposed + " 1000080000 1,1,1,1,0",
       dense + "n72k16.f16.f16.f16 a " + transposed + " 1,1,1,1",
       dense + "n16k16.f16.f16.f16 a " + moved + " 1,1,1,<0|1>",
       dense + "n8k8.f32.tf32.tf32" + plain + "1,<1|-1>,1",
       dense + "n8k32." + eights + plain + "1,1,-1", dense + "n8k32" + bytes + plain + "1",
       dense + "n8k256.s32.b1.b1.and.popc" + plain + "<0|1>",
       sparse + "n8k32.<f16.f16.f16|f32.bf16.bf16> a 2000080000 <0|1>,1,1,1,0",
       sparse + "n16k32.f16.f16.f16 1000080000 " + swizzles + " 0,1,1,1,0,0",
       sparse + "n16k32.f16.f16.f16 4000004000800000 " + transposed + " 1,1,1,1,1,1",
       sparse + "n8k16.f32.tf32.tf32" + wide + "<0|1>,1,1,1",
       sparse + "n8k64.<f16|f32>.e4m3.e5m2" + wide + "0,1,1,1",
       sparse + "n8k64<|.satfinite>.s32.s8.u8" + wide + "0,1"});
}

}  // namespace

std::vector<MatrixCase> matrix_cases() {
  Cases cases;
  add_warp_products(cases);
  add_transfers(cases);
  add_warpgroup_products(cases);
  return cases;
}

}  // namespace heddle::sim::ptx
