// Which plans have a work area. cuFFT needs one where it has no single kernel for a dimension, and
// its list of kernels is irregular. The rules here give one only to sizes for which every plan that
// was measured had one, so that a race on it is no false alarm.
#include <algorithm>
#include <bit>

#include "sim/libraries/cufft/fourier.hpp"
#include "sim/libraries/cufft/transform.hpp"

namespace heddle::sim::libraries::cufft {
namespace {

// The longest dimensions that may do without.
struct LongestWithout {
  int64_t complex_row;
  int64_t real_row;
  int64_t outer;
};
constexpr LongestWithout kForFloats = {.complex_row = 25'600, .real_row = 16'384, .outer = 4096};
constexpr LongestWithout kForDoubles = {.complex_row = 16'384, .real_row = 4096, .outer = 2048};
constexpr int64_t kLongestUnevenRealRow = 3072;  // Of those that are no power of two.
constexpr int64_t kLongestPaddedRow = 4096;

bool needs_work_area(const Transform& transform) {
  const LongestWithout& longest = transform.element == Element::kDouble ? kForDoubles : kForFloats;
  const Extents& sizes = transform.sizes;
  if (std::any_of(sizes.begin(), sizes.end() - 1,
                  [&](auto size) { return size > longest.outer; })) {
    return true;
  }
  const int64_t row = sizes.back();
  if (transform.form == Form::kComplex) {
    return row > longest.complex_row || (row > kLongestPaddedRow && has_large_prime_factor(row));
  }
  return row > longest.real_row || has_large_prime_factor(row) ||
         (row > kLongestUnevenRealRow && !std::has_single_bit<uint64_t>(row));
}

}  // namespace

// It holds the whole spectrum.
uint64_t work_area_size(const Transform& transform) {
  if (!needs_work_area(transform)) return 0;
  Extents sizes = transform.sizes;
  if (transform.form != Form::kComplex) {
    const bool packs_ends = sizes.size() == 1 && std::has_single_bit<uint64_t>(sizes[0]);
    sizes.back() = sizes.back() / 2 + (packs_ends ? 0 : 1);
  }
  return product_of(sizes) * transform.batch * 2 * size_of(transform.element);
}

}  // namespace heddle::sim::libraries::cufft
