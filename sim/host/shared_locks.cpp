// The reader-writer locks of locks.hpp.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "sim/host/locks.hpp"
#include "sim/host/mutex.hpp"
#include "sim/host/sync_object.hpp"

namespace heddle::sim::host {
namespace {

// Its attribute is a Preference.
struct SharedLock {
  static constexpr std::string_view kNoun = "shared mutex";

  Thread* writer = nullptr;
  std::vector<Thread*> readers;
  std::vector<Thread*> preferred_writers;  // They wait, and keep new readers out meanwhile.
  order::VectorClock written;              // Released by writers, and acquired by all.
  order::VectorClock read;                 // Released by readers, and acquired by writers.
  LockQueue queue;

  bool has_waiters() const { return !queue.empty(); }
  bool is_free() const { return writer == nullptr && readers.empty(); }
  bool admits_readers() const { return writer == nullptr && preferred_writers.empty(); }
  void update() { queue.set_available(is_free(), admits_readers()); }
};

struct SharedLocks {
  AddressTable<SharedLock> by_address;
};

uint8_t static_preference_of(const pthread_rwlock_t& lock) {
  static constexpr pthread_rwlock_t kPrefersWriters =
      PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
  // The last word is padding, which an initialiser need not fill.
  const bool matches = std::memcmp(&lock, &kPrefersWriters, sizeof(lock) - sizeof(uint32_t)) == 0;
  return static_cast<uint8_t>(matches ? Preference::kWriters : Preference::kReaders);
}

SharedLock& model_of(pthread_rwlock_t& lock) {
  return host::model_of(state<SharedLocks>().by_address, lock, static_preference_of);
}

Wait explain_wait(const SharedLock& wanted, const Thread& thread) {
  if (wanted.writer != nullptr) {
    return {"for a shared mutex " + held_by(*wanted.writer, thread), {wanted.writer->id()}};
  }
  if (thread.lock_wait.shared && !wanted.preferred_writers.empty()) {
    const Thread& writer = *wanted.preferred_writers[0];
    return {fmt::format("to read a shared mutex that prefers writers, behind {}", writer.name()),
            {writer.id()}};
  }
  if (wanted.readers.empty()) return "for a shared mutex";
  Wait wait = fmt::format("for a shared mutex {} for reading", held_by(*wanted.readers[0], thread));
  for (const Thread* reader : wanted.readers) {
    if (std::ranges::count(wait.awaited, reader->id()) == 0) wait.awaited.push_back(reader->id());
  }
  return wait;
}

bool wait_for_turn(SharedLock& wanted, pthread_rwlock_t& lock, bool shared, Time deadline) {
  const Thread& thread = self();
  const auto explain = [&] { return explain_wait(wanted, thread); };
  const LockWait wait(wanted.writer, deadline);
  return wanted.queue.wait(step_on(shared ? "lock for reading" : "lock for writing", &lock), shared,
                           shared ? wanted.admits_readers() : wanted.is_free(), explain, deadline);
}

// From the moment that a preferred writer asks, readers wait. So the order of asking matters, and
// asking is a step of its own, which any thread can take at any time.
bool ask_and_wait(pthread_rwlock_t& lock, bool shared, Time deadline) {
  scheduler().point(step_on(shared ? "ask to read" : "ask to write", &lock));
  SharedLock& wanted = model_of(lock);
  if (shared ? wanted.admits_readers() : wanted.is_free()) {
    scheduler().touch(step_on("lock", &lock, Step::Role::kAcquires));
    return true;
  }
  if (!shared) wanted.preferred_writers.push_back(&self());
  wanted.update();
  const bool is_available = wait_for_turn(wanted, lock, shared, deadline);
  std::erase(wanted.preferred_writers, &self());
  wanted.update();
  return is_available;
}

}  // namespace

void initialize(pthread_rwlock_t& lock, Preference preference) {
  lock = PTHREAD_RWLOCK_INITIALIZER;
  make_object(state<SharedLocks>().by_address, lock, static_cast<uint8_t>(preference));
}

int lock(pthread_rwlock_t& lock, bool shared, Time deadline) {
  SharedLock& wanted = model_of(lock);
  Thread& thread = self();
  if (wanted.writer == &thread && deadline != kOnlyTry) return EDEADLK;
  const bool asks =
      deadline != kOnlyTry && Preference{Mark(lock).attributes()} == Preference::kWriters;
  if (!(asks ? ask_and_wait(lock, shared, deadline)
             : wait_for_turn(wanted, lock, shared, deadline))) {
    return ETIMEDOUT;
  }
  thread.acquire(wanted.written);
  if (shared) {
    wanted.readers.push_back(&thread);
  } else {
    wanted.writer = &thread;
    thread.acquire(wanted.read);
    thread.guarded_locals.on_lock();
  }
  wanted.update();
  return 0;
}

int unlock(pthread_rwlock_t& lock) {
  scheduler().point(step_on("unlock", &lock, Step::Role::kReleases));
  SharedLock& held = model_of(lock);
  if (held.writer == &self()) {
    held.writer = nullptr;
    self().guarded_locals.on_unlock();
    self().release(held.written);
  } else if (const auto reader = std::ranges::find(held.readers, &self());
             reader != held.readers.end()) {
    held.readers.erase(reader);
    self().release(held.read);
  } else {
    return report_bad_unlock(Cause::kLockNotHeld,
                             "A shared mutex was unlocked by a thread that does not hold it.",
                             &lock);
  }
  held.update();
  after_unlock();
  return 0;
}

void destroy(pthread_rwlock_t& lock) {
  const SharedLock& model = model_of(lock);
  if (model.is_free() && !model.has_waiters()) return destroy_object(lock);
  report_destruction_in_use(
      &lock, SharedLock::kNoun,
      model.is_free()
          ? waiter_for_object(model.queue.latest())
          : holder_of_object(model.writer != nullptr ? *model.writer : *model.readers[0]));
}

}  // namespace heddle::sim::host
