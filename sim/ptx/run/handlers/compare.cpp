// Comparisons and selection.
#include "sim/ptx/run/handlers.hpp"
#include "sim/ptx/run/lanewise.hpp"

namespace heddle::sim::ptx {
namespace {

// clang-format off
template <class T> bool is_equal(T a, T b) { return a == b; }
template <class T> bool is_less(T a, T b) { return a < b; }
template <class T> bool is_at_most(T a, T b) { return a <= b; }
template <class T> bool is_different(T a, T b) { return __builtin_islessgreater(a, b); }
template <class T> bool is_ordered(T a, T b) { return !__builtin_isunordered(a, b); }
template <class T> T choose(T a, T b, bool first) { return b ^ ((a ^ b) & (T{0} - first)); }
// clang-format on

bool is_within(uint32_t value, uint32_t least, uint32_t most) {
  return least <= value && value <= most;
}

}  // namespace

Handler comparison_handler(const Operation& operation) {
  const Type type = operation.type;
  switch (operation.op) {
    case Op::kEqual:
      if (type.is_float()) {
        return by_width(type, vectorized<is_equal<float>>(), vectorized<is_equal<double>>());
      }
      return by_width(type, vectorized<is_equal<uint32_t>>(), vectorized<is_equal<uint64_t>>());
    case Op::kLess:
      if (type.is_float()) {
        return by_width(type, vectorized<is_less<float>>(), vectorized<is_less<double>>());
      }
      return by_type(type, {vectorized<is_less<uint32_t>>(), vectorized<is_less<int32_t>>(),
                            vectorized<is_less<uint64_t>>(), vectorized<is_less<int64_t>>()});
    case Op::kAtMost:
      return by_width(type, vectorized<is_at_most<float>>(), vectorized<is_at_most<double>>());
    case Op::kDifferent:
      return by_width(type, vectorized<is_different<float>>(), vectorized<is_different<double>>());
    case Op::kOrdered:
      return by_width(type, vectorized<is_ordered<float>>(), vectorized<is_ordered<double>>());
    case Op::kIsWithin:
      return vectorized<is_within>();
    case Op::kSelect:
      return by_width(type, vectorized<choose<uint32_t>>(), vectorized<choose<uint64_t>>());
    default:
      return nullptr;
  }
}

}  // namespace heddle::sim::ptx
