// The arithmetic of NCCL's reductions. As in NCCL, integers wrap, and each step rounds to the type
// of the elements.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries::nccl {

struct DataType {
  const char* name = "";
  Element element = Element::kUint8;
  bool is_unsigned = false;  // `element` gives the width only, for integers.

  bool is_integer() const;
  uint64_t size() const { return size_of(element); }
  bool operator==(const DataType& other) const {
    return element == other.element && is_unsigned == other.is_unsigned;
  }
};

// The first five are in the order of ncclRedOp_t.
enum class Operator : uint8_t { kSum, kProduct, kMaximum, kMinimum, kAverage, kScaledSum };

const char* name_of(Operator how);

// The bytes of one element.
using Factor = std::array<std::byte, sizeof(double)>;

struct Reduction {
  Operator how = Operator::kSum;
  // For kScaledSum: this rank's factor, or where on the device it is read when the call runs.
  Factor factor{};
  Address factor_address = 0;
};

// A reduction over `ranks` ranks has three steps. Each rank prepares its own values, these are
// combined one by one, and the total is finished.
void prepare(const DataType& type, const Reduction& reduction, int ranks,
             std::span<std::byte> values);
void combine(const DataType& type, Operator how, std::span<std::byte> total,
             const std::byte* values);
void finish(const DataType& type, Operator how, int ranks, std::span<std::byte> total);

}  // namespace heddle::sim::libraries::nccl
