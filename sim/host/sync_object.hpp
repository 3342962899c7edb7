// The simulator's model of one of the program's synchronisation objects, found by its address.
//
// Most such objects are made by a static initialiser, with no call, and are never destroyed. So the
// first use marks a word of the object, and an object without the mark is a new one. Destroying it
// changes the mark, which lasts until the program initialises that memory again.
#pragma once

#include <string_view>

#include "sim/base/address_table.hpp"
#include "sim/core/world.hpp"
#include "sim/host/memory.hpp"

namespace heddle::sim::host {

inline Step step_on(std::string_view action, const volatile void* object,
                    Step::Role role = Step::Role::kPlain) {
  return {action, reinterpret_cast<Address>(object), true, role};
}

// The marked word of an object. It also holds the attributes that the object was made with, so an
// object that the program moves keeps them, as it does with glibc.
class Mark {
 public:
  // Every static initialiser leaves the fourth word zero. A spin lock has only one.
  template <typename Object>
  explicit Mark(Object& object)
      : word_(reinterpret_cast<volatile Word*>(&object) + (sizeof(Object) > sizeof(Word) ? 3 : 0)) {
  }

  bool is_live() const { return *word_ >> 8 == kLive; }
  bool is_destroyed() const { return *word_ == kDestroyed; }
  uint8_t attributes() const { return is_live() ? *word_ & 0xff : 0; }

  void set_live(uint8_t attributes) const { *word_ = kLive << 8 | attributes; }
  void set_destroyed() const { *word_ = kDestroyed; }

 private:
  using Word [[gnu::may_alias]] = uint32_t;
  static constexpr uint32_t kLive = 0x4ed'd1e;
  static constexpr uint32_t kDestroyed = 0xdead'd1e5;

  volatile Word* word_;
};

void note_destruction(const volatile void* object);
// `noun` names the type of the object, as in "mutex".
void report_use_of_destroyed(const volatile void* object, std::string_view noun);
// `user` comes from one of the two functions that follow.
void report_destruction_in_use(const volatile void* object, std::string_view noun, Party user);
Party holder_of_object(const Agent& thread);
Party waiter_for_object(const Agent& thread);

// Makes a new object, whatever the memory held. A Model has a `kNoun`, and `has_waiters`.
template <typename Model, typename Object>
Model& make_object(AddressTable<Model>& models, Object& object, uint8_t attributes = 0) {
  Model& model = models[reinterpret_cast<Address>(&object)];
  if (!model.has_waiters()) model = Model();
  Mark(object).set_live(attributes);
  return model;
}

// Counts as a use of the object: it must be alive, and whoever built it must be ordered before.
// `attributes_of` reads the attributes of an object that a static initialiser has made. If the user
// ignores the finding, a destroyed object goes on as a new one.
template <typename Model, typename Object>
Model& model_of(AddressTable<Model>& models, Object& object,
                uint8_t (*attributes_of)(const Object&) = nullptr) {
  use_object(&object);
  const Mark mark(object);
  if (mark.is_live()) [[likely]]
    return models[reinterpret_cast<Address>(&object)];
  if (mark.is_destroyed()) {
    report_use_of_destroyed(&object, Model::kNoun);
    return make_object(models, object);
  }
  return make_object(models, object, attributes_of != nullptr ? attributes_of(object) : 0);
}

template <typename Object>
void destroy_object(Object& object) {
  Mark(object).set_destroyed();
  note_destruction(&object);
}

}  // namespace heddle::sim::host
