// Mistakes that can be made with any of the libraries.
#pragma once

#include <initializer_list>
#include <string>

#include "sim/core/agent.hpp"
#include "sim/libraries/view.hpp"

namespace heddle::sim::libraries {

// For an object that only one thread at a time may use.
class SoleUser {
 public:
  // Reports a race unless the last use happens before the present call. `object` is as in "rank 2".
  void check(const std::string& object);

 private:
  Epoch last_use_;
  SiteId last_site_ = SiteId::kNone;
};

// Each element of a product or a convolution needs many of the inputs', so none can work in place.
void check_not_in_place(const View& result, std::initializer_list<View> inputs);

}  // namespace heddle::sim::libraries
