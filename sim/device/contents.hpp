// What one device allocation holds, and which of its bytes were ever given a value.
//
// Pages are touched only when somebody needs their bytes. A large fill is remembered and not
// carried out, and a large copy passes over whatever is undefined or merely filled.
#pragma once

#include <cstddef>
#include <vector>

#include "sim/base/access.hpp"
#include "sim/order/byte_set.hpp"

namespace heddle::sim::device {

class Contents {
 public:
  // From this size on, fills and copies avoid touching pages.
  static constexpr uint64_t kLarge = uint64_t{1} << 20;

  // `backing` holds the bytes of `extent`, and reads as zero. All of them start undefined.
  Contents(Range extent, std::byte* backing);

  // The bytes of `range`, up to date, for reading or writing.
  std::byte* bytes(Range range);
  // Whether `bytes` would have to carry out a fill somewhere.
  bool has_pending_fills() const;
  // Where the bytes are, whatever fills are pending.
  Range backing() const { return Range::at(backing_, extent_.size()); }

  const order::ByteSet& undefined() const { return undefined_; }
  void set_defined(Range range, bool defined) {
    defined ? undefined_.erase(range) : undefined_.insert(range);
  }

  void fill(Range range, std::byte value);
  void store(Range range, const std::byte* from);
  // Bytes of `to` that stand for undefined ones may be left as they are.
  void load(Range range, std::byte* to);
  // Undefined bytes stay undefined. The two ranges must not overlap, unless they are the same.
  void copy(Range range, Contents& source, Address from);

  // Drops what is known of the bytes, when their allocation is freed.
  void forget();

 private:
  struct Fill {
    std::byte value;
    order::ByteSet bytes;  // Their backing reads as zero.
  };

  std::byte* at(Address address) const { return backing_ + (address - extent_.begin); }
  void cancel_fills(Range range);
  template <typename OnFill, typename OnBytes>
  void for_each_defined_piece(Range range, const OnFill& on_fill, const OnBytes& on_bytes);

  Range extent_;
  std::byte* backing_;
  order::ByteSet undefined_;
  std::vector<Fill> fills_;
};

}  // namespace heddle::sim::device
