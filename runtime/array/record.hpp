// What operator calls leave behind for `backward`.
//
// A call is recorded only if one of its inputs leads to an attached gradient. The record belongs to
// the call's results and dies with them, or when `backward` has used it. It never points at a
// result's origin, so there is no cycle.
#pragma once

#include <memory>

#include "runtime/array/operator.hpp"

namespace heddle::runtime {

// One recorded call; or, with no operator, an array that has a gradient attached.
struct Record final : Step {
  Record() : Step(Kind::kRecorded) {}
  ~Record() override;

  // Rises whenever one of its arrays is changed in place.
  uint64_t version() const;

  OperatorPtr op;
  Arrays inputs;
  Arrays outputs;  // Without their origin.
  uint64_t recorded_version = 0;
  bool training = false;
  Array gradient;
};

using RecordPtr = std::shared_ptr<Record>;

inline bool wants_gradient(const Array& array) {
  return array.origin().is(Step::Kind::kRecorded);
}

// Of an array that wants a gradient.
inline RecordPtr record_of(const Array& array) {
  return std::static_pointer_cast<Record>(array.origin().step);
}

// Gives the outputs their origin, if any input wants a gradient.
void record(const OperatorPtr& op, const Arrays& inputs, Arrays& outputs);

}  // namespace heddle::runtime
