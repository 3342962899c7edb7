// The simulator's model of one of the program's synchronisation objects, found by its address.
//
// Most such objects are made by filling them with zeros and are never destroyed. So the first use
// marks a word of the object, and an object without the mark is a new one.
#pragma once

#include "sim/base/address_table.hpp"
#include "sim/core/world.hpp"
#include "sim/host/memory.hpp"

namespace heddle::sim::host {

inline Step step_on(std::string_view action, const void* object,
                    Step::Role role = Step::Role::kPlain) {
  return {action, reinterpret_cast<Address>(object), true, role};
}

// Counts as a use of the object: it must be alive, and whoever built it must be ordered before.
// `mark_word` is four bytes of the object that are zero in a new one.
template <typename Model>
Model& model_of(AddressTable<Model>& models, const volatile void* object,
                volatile void* mark_word) {
  constexpr uint32_t kMark = 0x4ed'd1e;
  use_object(object);
  Model& model = models[reinterpret_cast<Address>(object)];
  auto& mark = *static_cast<volatile uint32_t*>(mark_word);
  if (mark != kMark && !model.has_waiters()) model = Model();
  mark = kMark;
  return model;
}

}  // namespace heddle::sim::host
