#include "tests/sim/ptx/operations.hpp"

#include <sstream>

namespace heddle::sim::ptx {
namespace {

// In `pattern`, <x|y> stands for each alternative in turn, and T for each of `types`. Without a
// semicolon it is an opcode that takes the operands in order. In `signature`, W is twice as wide.
struct Pattern {
  std::string pattern;
  std::string types;
  std::string signature;
  double relative_error = 0;
  double absolute_error = 0;
};

std::vector<Pattern> patterns() {
  const std::string integers = "u16 s16 u32 s32 u64 s64";
  const std::string words = "u32 s32 u64 s64";
  const std::string bits = "b16 b32 b64";
  const std::string halves = "f16 f16x2";
  const std::string brains = "bf16 bf16x2";
  const std::string any_integer = "<u8|s8|u16|s16|u32|s32|u64|s64>";
  const std::string round = "<.rn|.rz|.rm|.rp>";
  const std::string round_off = "<.rni|.rzi|.rmi|.rpi>";
  const std::string compare = "<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>";
  const std::string set_carry = "add.cc.T t, c, c; ";
  return {
      {"<add|sub|mul.lo|mul.hi|div|rem|min|max>.T", integers, "T T T"},
      {"<mad.lo|mad.hi|sad>.T", integers, "T T T T"},
      {"mul.wide.T", "u16 s16 u32 s32", "W T T"},
      {"mad.wide.T", "u16 s16 u32 s32", "W T T W"},
      {"<abs|neg>.T", "s16 s32 s64", "T T"},
      {"<add|sub>.sat.T", "s32", "T T T"},
      {"<mad|mad24>.hi.sat.T", "s32", "T T T T"},
      {"mul24.<lo|hi>.T", "u32 s32", "T T T"},
      {"mad24.<lo|hi>.T", "u32 s32", "T T T T"},
      {"<dp4a|dp2a.lo|dp2a.hi>.T.<u32|s32>", "u32 s32", "T T T T"},
      {"add.cc.T t, a, b; addc.T d, c, 0;", words, "T T T T"},
      {"sub.cc.T t, a, b; subc.T d, c, 0;", words, "T T T T"},
      {set_carry + "addc.cc.T t, a, b; addc.T d, t, t;", words, "T T T T"},
      {"sub.cc.T t, a, c; subc.cc.T t, a, b; subc.T d, t, c;", words, "T T T T"},
      {"mad.<lo|hi>.cc.T t, a, b, c; madc.<lo|hi>.T d, a, b, t;", words, "T T T T"},
      {"<and|or|xor>.T", bits + " pred", "T T T"},
      {"not.T", bits + " pred", "T T"},
      {"cnot.T", bits, "T T"},
      {"lop3.T d, a, b, c, <0x1a|0xe8|0x96>;", "b32", "T T T T"},
      {"shl.T", bits, "T T u32"},
      {"shr.T", integers, "T T u32"},
      {"shf.<l|r>.<wrap|clamp>.T", "b32", "T T T T"},
      {"bfe.T", words, "T T u8 u8"},
      {"bfi.T", "b32 b64", "T T T u8 u8"},
      {"bmsk.<wrap|clamp>.T", "b32", "T T T"},
      {"szext.<wrap|clamp>.T", "u32 s32", "T T u32"},
      {"<popc|clz>.T", "b32 b64", "u32 T"},
      {"brev.T", "b32 b64", "T T"},
      {"bfind<|.shiftamt>.T", words, "u32 T"},
      {"and.T b, b, 31; rem.s32 c, c, 9; fns.T d, a, b, c;", "b32", "T T T T"},
      {"prmt.T<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16>", "b32", "T T T T"},
      {"mov.b32 {x, y}, a; mov.b64 d, {y, b, x, b};", "b32", "b64 T b16"},
      {"setp.<eq|ne|lt|le|gt|ge>.T", integers, "pred T T"},
      {"setp.<lo|ls|hi|hs>.T", "u32", "pred T T"},
      {"setp." + compare + ".T", "f16 bf16 f32 f64", "pred T T"},
      {"setp.<eq|ltu>.ftz.T", "f16 f32", "pred T T"},
      {"setp.lt.<and|or|xor>.T p|d, a, b, !c;", "s32 f32 f16x2", "pred T T pred"},
      {"set.<lt|neu>.<u32|f32|f16>.T", "f32 f64", "- T T"},
      {"set.le.<u32|T>.T", halves + " " + brains, "- T T"},
      {"selp.T", bits, "T T T pred"},
      {"slct.T.s32", "b32 b64", "T T T s32"},
      {"slct<|.ftz>.T.f32", "b32", "T T T f32"},
      {"<add|sub|mul>" + round + "<|.ftz><|.sat>.T", "f32", "T T T"},
      {"fma" + round + "<|.ftz><|.sat>.T", "f32", "T T T T"},
      {"div" + round + "<|.ftz>.T", "f32", "T T T"},
      {"<rcp|sqrt>" + round + "<|.ftz>.T", "f32", "T T"},
      {"<add|sub|mul|div>" + round + ".T", "f64", "T T T"},
      {"fma" + round + ".T", "f64", "T T T T"},
      {"<rcp|sqrt>" + round + ".T", "f64", "T T"},
      {"<add|sub|mul>.rn<|.ftz><|.sat>.T", halves, "T T T"},
      {"<add|sub|mul>.rn.T", brains, "T T T"},
      {"fma.rn<|.ftz><|.sat|.relu>.T", halves, "T T T T"},
      {"fma.rn<|.relu>.T", brains, "T T T T"},
      {"<abs|neg><|.ftz>.T", halves + " f32", "T T"},
      {"<abs|neg>.T", brains + " f64", "T T"},
      {"<min|max><|.ftz><|.NaN>.T", halves + " f32", "T T T"},
      {"<min|max>.T", brains + " f64", "T T T"},
      {"copysign.T", "f32 f64", "T T T"},
      {"testp.<finite|infinite|number|notanumber|normal|subnormal>.T", "f32 f64", "pred T"},
      {"cvt." + any_integer + ".T", "u8 s8 " + integers, "- T"},
      {"cvt.sat.<u8|s8|u16|s16>.T", words, "- T"},
      {"cvt.sat.<u32|s32>.T", "u64 s64", "- T"},
      {"cvt" + round_off + "." + any_integer + ".T", "f32 f64", "- T"},
      {"cvt<.rni|.rzi>.<u16|s16|u32|s32|u64|s64>.T", "f16 bf16", "- T"},
      {"cvt<.rmi|.rpi>.ftz.s32.T", "f32", "- T"},
      {"cvt" + round + ".<f16|bf16|f32|f64>.T", integers, "- T"},
      {"cvt" + round_off + ".T.T", "f16 bf16 f32 f64", "T T"},
      {"cvt" + round + ".<f16|bf16>.T", "f32 f64", "- T"},
      {"cvt" + round + "<|.ftz><|.sat>.f32.T", "f64", "- T"},
      {"cvt<|.ftz>.<f32|f64>.T", "f32", "- T"},
      {"cvt.sat.T.T", "f32 f64", "T T"},
      {"cvt.<f32|f64>.T", "f16 bf16", "- T"},
      {"cvt<.rn|.rz><|.relu><|.satfinite>.<f16x2|bf16x2>.T", "f32", "- T T"},
      {"cvt.rna<|.satfinite>.tf32.T", "f32", "T T"},
      {"cvt<.rn|.rz><|.relu>.tf32.T", "f32", "T T"},
      {"cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.T", "f32", "b16 T T"},
      {"cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.T", "f16x2", "b16 T"},
      {"cvt.rn<|.relu>.T.<e4m3x2|e5m2x2>", "f16x2", "T b16"},
      {"cvt.pack.sat.<u16|s16>.T", "s32", "T T T"},
      {"cvt.pack.sat.<u8|s8|u4|s4|u2|s2>.T.b32", "s32", "T T T T"},
      {"shfl.sync.<up|down|bfly|idx>.T d|p, a, b, c, -1; @p not.T d, d;", "b32", "T T T T"},
      {"vote.sync.<all|any|uni>.T d, !a, -1;", "pred", "T T"},
      {"vote.sync.ballot.T d, a, -1;", "b32", "T pred"},
      {"match.<any|all>.sync.T d, a, -1;", "b32 b64", "b32 T"},
      {"redux.sync.<add|min|max>.T d, a, -1;", "u32 s32", "T T"},
      {"redux.sync.<and|or|xor>.T d, a, -1;", "b32", "T T"},
      {"atom.<add|min|max>.T t, [cell], b;", "u32 s32 u64", "T T T"},
      {"atom.<inc|dec>.T t, [cell], b;", "u32", "T T T"},
      {"atom.<and|or|xor|exch>.T t, [cell], b;", "b32 b64", "T T T"},
      {"atom.cas.T t, [cell], b, c;", bits, "T T T T"},
      {"atom.add.T t, [<cell|shared_cell>], b;", "f32 f64", "T T T"},
      {"atom.add.noftz.T t, [cell], b;", halves + " " + brains, "T T T"},
      {"<rcp|sqrt|rsqrt|ex2>.approx<|.ftz>.T", "f32", "T T", 0x1p-22, 0x1p-149},
      {"div.<approx|full><|.ftz>.T", "f32", "T T T", 0x1p-22, 0x1p-148},
      {"lg2.approx<|.ftz>.T", "f32", "T T", 0x1p-22, 0x1p-22},
      {"tanh.approx.T", "f32", "T T", 0x1p-10, 0},
      {"min.T a, a, 3.14; max.T a, a, -3.14; <sin|cos>.approx.T d, a;", "f32", "T T", 0, 0x1p-20},
      {"<rcp|rsqrt>.approx.ftz.T", "f64", "T T", 0x1p-19, 0},
      {"rsqrt.approx.T", "f64", "T T", 0x1p-50, 0},
      {"<ex2|tanh>.approx.T", "f16", "T T", 0x1p-9, 0x1p-24},
      {"<ex2.approx.ftz|tanh.approx>.T", "bf16", "T T", 0x1p-7, 0},
  };
}

Type type_named(const std::string& name) {
  return named(kTypeNames, "." + name).value_or(kU32);
}

OperationCase instantiate(const Pattern& pattern, std::string code, const std::string& type) {
  for (size_t at = 0; (at = code.find(".T")) != std::string::npos;) code.replace(at + 1, 1, type);
  OperationCase result{code, {}, pattern.relative_error, pattern.absolute_error};
  for (const std::string& name : split(pattern.signature, ' ')) {
    Type operand = type_named(name == "T" || name == "W" ? type : name);
    if (name == "W") operand.bytes *= 2;
    // The last type but one in the opcode.
    if (name == "-") operand = type_named(split(code, '.').end()[-2]);
    result.types.push_back(operand);
  }
  if (code.find(';') == std::string::npos) {
    result.code += std::string(" d, a, b, c, e").substr(0, result.types.size() * 3 - 1) + ";";
  }
  return result;
}

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text + separator);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<std::string> expand(const std::string& pattern) {
  const size_t open = pattern.find('<');
  if (open == std::string::npos) return {pattern};
  const size_t close = pattern.find('>');
  std::vector<std::string> result;
  for (const std::string& choice : split(pattern.substr(open + 1, close - open - 1), '|')) {
    for (const std::string& rest : expand(pattern.substr(close + 1))) {
      result.push_back(pattern.substr(0, open).append(choice).append(rest));
    }
  }
  return result;
}

std::vector<OperationCase> operations() {
  std::vector<OperationCase> result;
  for (const Pattern& pattern : patterns()) {
    for (const std::string& code : expand(pattern.pattern)) {
      for (const std::string& type : split(pattern.types, ' ')) {
        result.push_back(instantiate(pattern, code, type));
      }
    }
  }
  return result;
}

}  // namespace heddle::sim::ptx
