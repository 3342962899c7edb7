// The mutexes and spin locks of locks.hpp: how each object finds its model and its attributes.
#include "sim/host/locks.hpp"

#include <cstring>

#include "sim/host/mutex.hpp"
#include "sim/host/sync_object.hpp"

namespace heddle::sim::host {
namespace {

struct SpinLock : Mutex {
  static constexpr std::string_view kNoun = "spin lock";
};

struct Locks {
  AddressTable<Mutex> mutexes;
  AddressTable<SpinLock> spin_locks;
  AddressTable<Mutex> named;
};

uint8_t packed(MutexAttributes attributes) {
  return (attributes.recursive ? 1 : 0) | (attributes.checks_errors ? 2 : 0) |
         (attributes.robust ? 4 : 0);
}

MutexAttributes unpacked(uint8_t bits) {
  return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
}

// No call shows which static initialiser made a mutex, so it is compared with each.
uint8_t static_attributes_of(const pthread_mutex_t& mutex) {
  const auto is = [&](const pthread_mutex_t& initializer) {
    return std::memcmp(mutex.__size, initializer.__size, sizeof(mutex)) == 0;
  };
  if (is(PTHREAD_MUTEX_INITIALIZER) || is(PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)) return packed({});
  if (is(PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP)) return packed({.recursive = true});
  if (is(PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP)) return packed({.checks_errors = true});
  // What a stack holds beforehand differs in a replay, so only the heap's contents can be judged.
  if (const auto address = reinterpret_cast<Address>(&mutex); is_in_heap(address)) {
    report({Cause::kHostUninitialized,
            "A mutex was used that has not been initialised.",
            {party(self(), Role::kActs, "uses it", sites().here())},
            {Object::Type::kHandle, address}});
  }
  return packed({});
}

Mutex& model_of(pthread_mutex_t& mutex) {
  return host::model_of(state<Locks>().mutexes, mutex, static_attributes_of);
}

SpinLock& model_of(pthread_spinlock_t& lock) {
  return host::model_of(state<Locks>().spin_locks, lock);
}

// `model_of` must have marked it.
MutexName name_of(pthread_mutex_t& mutex) {
  return {.object = &mutex, .attributes = unpacked(Mark(mutex).attributes())};
}

MutexName name_of(pthread_spinlock_t& lock) {
  return {&lock, "a spin lock"};
}

}  // namespace

void initialize(pthread_mutex_t& mutex, MutexAttributes attributes) {
  replace_object(&mutex);
  mutex = PTHREAD_MUTEX_INITIALIZER;
  make_object(state<Locks>().mutexes, mutex, packed(attributes));
}

int lock(pthread_mutex_t& mutex, Time deadline) {
  Mutex& wanted = model_of(mutex);
  return take_mutex(wanted, name_of(mutex), deadline);
}

// The mutex is looked up after the scheduling point, in case another thread destroys it meanwhile.
int unlock(pthread_mutex_t& mutex) {
  if (!can_try_locks()) return unlock_in_this_step(mutex);
  scheduler().point(step_on("unlock", &mutex, Step::Role::kReleases));
  Mutex& held = model_of(mutex);
  const int error = release_mutex(held, name_of(mutex));
  after_unlock();
  return error;
}

int unlock_in_this_step(pthread_mutex_t& mutex) {
  scheduler().touch(step_on("unlock", &mutex, Step::Role::kReleases));
  Mutex& held = model_of(mutex);
  return release_mutex(held, name_of(mutex));
}

int destroy(pthread_mutex_t& mutex) {
  const Mutex& model = model_of(mutex);
  if (model.owner != nullptr) {
    // The program has asked an error-checking mutex to return its errors.
    if (!name_of(mutex).attributes.checks_errors) {
      report_destruction_in_use(&mutex, Mutex::kNoun, holder_of_object(*model.owner));
    }
    return EBUSY;
  }
  replace_object(&mutex);
  if (model.has_waiters()) {
    report_destruction_in_use(&mutex, Mutex::kNoun, waiter_for_object(model.queue.latest()));
    return EBUSY;
  }
  destroy_object(mutex);
  return 0;
}

int make_consistent(pthread_mutex_t& mutex) {
  Mutex& model = model_of(mutex);
  if (model.owner == nullptr || model.health != Mutex::Health::kOwnerDied) return EINVAL;
  model.health = Mutex::Health::kConsistent;
  return 0;
}

void initialize(pthread_spinlock_t& lock) {
  make_object(state<Locks>().spin_locks, lock);
}

int lock(pthread_spinlock_t& lock, Time deadline) {
  return take_mutex(model_of(lock), name_of(lock), deadline);
}

int unlock(pthread_spinlock_t& lock) {
  return unlock_mutex(model_of(lock), name_of(lock));
}

void destroy(pthread_spinlock_t& lock) {
  const SpinLock& model = model_of(lock);
  if (model.owner == nullptr && !model.has_waiters()) return destroy_object(lock);
  report_destruction_in_use(&lock, SpinLock::kNoun,
                            model.owner != nullptr ? holder_of_object(*model.owner)
                                                   : waiter_for_object(model.queue.latest()));
}

int lock_named(const void* name, Time deadline) {
  return take_mutex(state<Locks>().named[reinterpret_cast<Address>(name)], {name}, deadline);
}

int unlock_named(const void* name) {
  return unlock_mutex(state<Locks>().named[reinterpret_cast<Address>(name)], {name});
}

}  // namespace heddle::sim::host
