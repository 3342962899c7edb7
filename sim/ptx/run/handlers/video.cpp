// The video instructions. decode/video.hpp describes their one operation.
#include "sim/ptx/decode/video.hpp"

#include <algorithm>
#include <bit>

#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/machine.hpp"

namespace heddle::sim::ptx {
namespace {

int64_t part_of(uint32_t word, int position, Type type) {
  return static_cast<int64_t>(integer_value(word >> position, type));
}

int64_t shift_count(const VideoForm& form, int64_t count) {
  return (form.detail & VideoForm::kWraps) != 0 ? count & 31 : std::min<int64_t>(count, 32);
}

__int128 scaled_product(const Operation& operation, const VideoForm& form, int64_t a, int64_t b,
                        uint32_t c) {
  const __int128 product = __int128{a} * b;
  const int64_t term = form.has_signed_result ? int64_t{static_cast<int32_t>(c)} : c;
  return (((form.detail & VideoForm::kNegatesProduct) != 0 ? -product : product) +
          ((form.detail & VideoForm::kNegatesTerm) != 0 ? -term : term) +
          (form.detail & VideoForm::kPlusOne)) >>
         operation.shift;
}

__int128 primary_result(const Operation& operation, const VideoForm& form, int64_t a, int64_t b,
                        uint32_t c) {
  using enum VideoForm::Function;
  switch (form.function) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kAverage:
      return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case kDifference:
      return std::abs(a - b);
    case kMinimum:
      return std::min(a, b);
    case kMaximum:
      return std::max(a, b);
    case kShiftLeft:
      // The intermediate result has 34 bits.
      return static_cast<int64_t>(static_cast<uint64_t>(a) << shift_count(form, b) << 30) >> 30;
    case kShiftRight:
      return a >> shift_count(form, b);
    case kCompare: {
      const uint8_t if_unequal = a < b ? VideoForm::kIfLess : VideoForm::kIfGreater;
      return (form.detail & (a == b ? VideoForm::kIfEqual : if_unequal)) != 0 ? 1 : 0;
    }
    case kMultiplyAdd:
      break;
  }
  return scaled_product(operation, form, a, b, c);
}

__int128 saturated_result(const VideoForm& form, __int128 value) {
  const __int128 range = __int128{1} << form.result_bits;
  const __int128 least = form.has_signed_result ? -range / 2 : 0;
  return std::clamp(value, least, least + range - 1);
}

uint32_t video_result(const Operation& operation, const VideoForm& form, uint32_t a, uint32_t b,
                      uint32_t c) {
  using enum VideoForm::Secondary;
  const int bits = operation.type.bits();
  const __int128 third = integer_value(c, form.has_signed_result ? kS32 : kU32);
  uint32_t result = form.secondary == kAdd ? c : 0;
  for (int part = 0, position = 0; position < 32; ++part, position += bits) {
    __int128 value = primary_result(operation, form, part_of(a, position, operation.type),
                                    part_of(b, position, operation.source_type), c);
    if (operation.saturate) value = saturated_result(form, value);
    if (form.secondary == kMinimum) value = std::min(value, third);
    if (form.secondary == kMaximum) value = std::max(value, third);
    if (form.secondary != kAdd) {
      result |= (static_cast<uint32_t>(value) & UINT32_MAX >> (32 - bits)) << position;
    } else if ((form.parts >> part & 1) != 0) {
      result += static_cast<uint32_t>(value);
    }
  }
  return result;
}

void run_video(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto form = std::bit_cast<VideoForm>(instruction.immediate);
  const auto input = [&](size_t index) { return warp.row<uint32_t>(instruction.input(index)); };
  for (const uint32_t lane : each(lanes)) {
    warp.row<uint32_t>(instruction.output(0))[lane] =
        video_result(instruction.operation, form, input(0)[lane], input(1)[lane], input(2)[lane]);
  }
}

}  // namespace

Handler video_handler(const Operation& operation) {
  return operation.op == Op::kVideo ? run_video : nullptr;
}

}  // namespace heddle::sim::ptx
