// What an Op::kVideo does, which its instruction holds in `immediate`.
//
// Its three inputs are 32-bit words. It cuts the first two into parts of the operation's `type` and
// `source_type`, and computes on each pair of parts with no overflow but in a shift. Decoding has
// applied the operands' selectors before, and merges the result afterwards.
#pragma once

#include <cstdint>

#include "sim/ptx/decode/code.hpp"

namespace heddle::sim::ptx {

class Decoder;

struct VideoForm {
  enum class Function : uint8_t {
    kAdd,
    kSubtract,
    kAverage,
    kDifference,
    kMinimum,
    kMaximum,
    kShiftLeft,
    kShiftRight,
    kCompare,
    kMultiplyAdd,  // The sum is shifted right by the operation's `shift`.
  };
  // How the parts' results meet the third input. With kNone they are put side by side.
  enum class Secondary : uint8_t { kNone, kAdd, kMinimum, kMaximum };
  // The bits of `detail` for kCompare: the outcomes that give 1.
  static constexpr uint8_t kIfLess = 1;
  static constexpr uint8_t kIfEqual = 2;
  static constexpr uint8_t kIfGreater = 4;
  // For the shifts.
  static constexpr uint8_t kWraps = 1;
  // For kMultiplyAdd.
  static constexpr uint8_t kPlusOne = 1;
  static constexpr uint8_t kNegatesProduct = 2;
  static constexpr uint8_t kNegatesTerm = 4;

  Function function = Function::kAdd;
  Secondary secondary = Secondary::kNone;
  uint16_t parts = 0xF;  // One bit for each part that counts in a secondary function.
  uint16_t detail = 0;
  uint8_t result_bits = 32;  // The width to which it saturates.
  bool has_signed_result = false;
};

// For add, min and max of `type`, which is .s16x2 or .u16x2.
void emit_on_halves(Decoder& decoder, VideoForm::Function function, Type type, Operand result,
                    Operand first, Operand second);

}  // namespace heddle::sim::ptx
