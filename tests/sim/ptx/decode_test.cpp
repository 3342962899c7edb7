// Decodes statements without running them, and checks the operations that they become.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "sim/ptx/decode/translator.hpp"
#include "sim/ptx/run/handlers.hpp"

namespace heddle::sim::ptx {
namespace {

using testing::ElementsAre;

// The code of a kernel that holds only `statements`.
class Decoded {
 public:
  explicit Decoded(const std::string& statements)
      : program_({".version 9.0\n.target sm_90\n.address_size 64\n.entry k() {\n"
                  ".reg .pred %p<4>; .reg .b16 %h<20>; .reg .b32 %r<8>; .reg .b64 %rd<4>;\n" +
                  statements + "\n}"}) {
    Translator(program_, kernel_, code_).translate(*program_.find_kernel("k"));
  }

  const Code& code() const { return code_; }
  const Instruction& operator[](size_t index) const {
    return code_.functions[0].instructions.at(index);
  }
  // Without the exit that ends every kernel.
  std::vector<Op> ops() const {
    std::vector<Op> result;
    for (const Instruction& instruction : code_.functions[0].instructions) {
      result.push_back(instruction.operation.op);
    }
    result.pop_back();
    return result;
  }

 private:
  Program program_;
  Kernel kernel_;
  Code code_;
};

TEST(Decode, GivesTheOperationWithItsTypesAndModifiers) {
  const std::vector<std::pair<const char*, Operation>> cases = {
      {"add.s32 %r0, %r1, %r2;", {Op::kAdd, kS32}},
      {"sub.sat.s32 %r0, %r1, %r2;", {.op = Op::kSubtract, .type = kS32, .saturate = true}},
      {"mul.wide.u32 %rd0, %r1, %r2;", {Op::kMultiplyWide, kU32}},
      {"add.rz.ftz.f32 %r0, %r1, %r2;",
       {.op = Op::kFloatAdd, .type = kF32, .rounding = Rounding::kZero, .flush = true}},
      {"sqrt.approx.f32 %r0, %r1;", {.op = Op::kSquareRoot, .type = kF32, .approximate = true}},
      {"max.NaN.f16 %h0, %h1, %h2;", {.op = Op::kFloatMaximum, .type = kF16, .keeps_nan = true}},
      {"cvt.rmi.s32.f64 %r0, %rd0;",
       {.op = Op::kConvert,
        .type = kS32,
        .source_type = kF64,
        .rounding = Rounding::kDown,
        .integral = true}},
      {"testp.subnormal.f64 %p0, %rd0;",
       {.op = Op::kIsOfClass, .type = kF64, .float_class = FloatClass::kSubnormal}},
      {"prmt.b32.rc8 %r0, %r1, %r2, %r3;",
       {.op = Op::kPermute, .permutation = Permutation::kReplicateByte}},
      {"redux.sync.max.s32 %r0, %r1, -1;",
       {.op = Op::kReduce, .type = kS32, .combine = Combine::kMax}},
      {"bar.sync 0;", {.op = Op::kBarrier, .aligned = true}},
      {"barrier.arrive 1, 64;", {Op::kBarrierArrive}},
      {"cp.async.bulk.commit_group;", {.op = Op::kCommitCopies, .copies = CopyKind::kBulkToGlobal}},
  };
  for (const auto& [statement, operation] : cases) {
    const Decoded decoded(statement);
    EXPECT_EQ(decoded.ops().size(), 1) << statement;
    EXPECT_EQ(decoded[0].operation, operation) << statement;
    EXPECT_EQ(decoded[0].run, nullptr) << statement;
  }
}

TEST(Decode, SplitsAStatementIntoSimplerOperations) {
  const Decoded decoded("mad.wide.s32 %rd0, %r0, %r1, %rd1;");
  ASSERT_THAT(decoded.ops(), ElementsAre(Op::kMultiplyWide, Op::kAdd));
  EXPECT_EQ(decoded[1].operation.type, kS64);
  EXPECT_EQ(decoded[1].input(0), decoded[0].output(0));
}

TEST(Decode, SwapsAndInvertsAComparison) {
  const Decoded decoded("setp.le.u32 %p0, %r0, 7;");
  EXPECT_EQ(decoded[0].operation, (Operation{.op = Op::kLess, .type = kU32, .inverts = true}));
  const Operand& seven = decoded[0].input(0);
  ASSERT_EQ(seven.bank, Bank::kConstant);
  EXPECT_EQ(decoded.code().constants[seven.offset / sizeof(Row)].cells[0], 7);
  EXPECT_TRUE(decoded[0].input(1).is_register());
}

TEST(Decode, DescribesAnAccess) {
  const Decoded decoded("@!%p0 ld.acquire.cta.shared.v2.u32 {%r0, %r1}, [%r2+24];");
  const Instruction& load = decoded[0];
  EXPECT_EQ(load.operation, (Operation{Op::kLoad, kU32}));
  EXPECT_EQ(load.memory.space, Space::kShared);
  EXPECT_EQ(load.memory.access(), Access::kAtomicRead);
  EXPECT_EQ(load.memory.order, MemoryOrder::kAcquire);
  EXPECT_EQ(load.memory.scope, Scope::kBlock);
  EXPECT_EQ(load.access_bytes(), 8);
  EXPECT_EQ(load.immediate, 24);
  EXPECT_TRUE(load.guard.negated);
}

TEST(Decode, KeepsAnyNumberOfOperands) {
  const Decoded decoded(
      "atom.global.add.noftz.v8.f16 {%h0, %h1, %h2, %h3, %h4, %h5, %h6, %h7}, [%rd0],"
      "                             {%h8, %h9, %h10, %h11, %h12, %h13, %h14, %h15};");
  const Instruction& update = decoded[0];
  EXPECT_EQ(update.operation,
            (Operation{.op = Op::kUpdate, .type = kF16, .combine = Combine::kAdd}));
  EXPECT_EQ(update.outputs().size(), 8);
  EXPECT_EQ(update.inputs().size(), 9);
  std::set<uint32_t> rows;
  for (const Operand& operand : update.operands) rows.insert(operand.offset);
  EXPECT_EQ(rows.size(), 17);
}

TEST(Decode, NamesWhatASpecialRegisterHolds) {
  const Decoded decoded("add.u32 %r0, %r0, %ctaid.y;");
  EXPECT_EQ(decoded[0].input(1).bank, Bank::kBlock);
  EXPECT_THAT(decoded.code().presets[static_cast<size_t>(Bank::kBlock)],
              ElementsAre(Preset{Preset::Source::kBlockIndex, 1}));
}

TEST(Decode, LeavesOnlyARefusalOfAStatementWithAnUnknownModifier) {
  const Decoded decoded("mad.wide.unheard_of.s32 %rd0, %r0, %r1, %rd1;");
  ASSERT_THAT(decoded.ops(), ElementsAre(Op::kRefuse));
  EXPECT_EQ(decoded.code().refusals.at(decoded[0].immediate).instruction,
            "mad.wide.unheard_of.s32");
}

TEST(Handlers, ExistForEveryOpThatTheInterpreterLeavesToThem) {
  for (uint8_t number = 0; number <= static_cast<uint8_t>(kLastOp); ++number) {
    const Instruction instruction{
        .operands = {{}, {}}, .output_count = 1, .operation = {Op{number}}};
    const Control control = control_of(Op{number});
    EXPECT_EQ(handler_for(instruction) != nullptr,
              control == Control::kNone || control == Control::kRendezvous)
        << "Op " << int{number};
  }
}

}  // namespace
}  // namespace heddle::sim::ptx
