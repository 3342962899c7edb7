#include "sim/host/library_locks.hpp"

#include <vector>

#include "sim/host/mutex.hpp"
#include "sim/host/pipes.hpp"
#include "sim/host/sync_object.hpp"

namespace heddle::sim::host {

struct StreamLock {
  FILE* stream = nullptr;
  Mutex mutex;
  bool orders_calls = false;

  MutexName name() const { return {stream, "the lock of a FILE", {.recursive = true}}; }
};

namespace {

struct LibraryLocks {
  AddressTable<StreamLock> by_stream;
  std::vector<StreamLock*> streams;  // In order of first use.
  Mutex loader;

  MutexName loader_name() const { return {&loader, "the loader's lock"}; }
};

StreamLock& lock_of(FILE* stream) {
  LibraryLocks& locks = state<LibraryLocks>();
  StreamLock& lock = locks.by_stream[reinterpret_cast<Address>(stream)];
  if (lock.stream == nullptr) locks.streams.push_back(&lock);
  lock.stream = stream;
  return lock;
}

// Calls that publish nothing commute with each other, so the search sees those as reads.
void begin_library_call(Mutex& mutex, const MutexName& name, bool publishes) {
  Thread& thread = self();
  if (mutex.owner != nullptr && mutex.owner != &thread) {
    wait_until_free(mutex, name, "lock", kNever);
  }
  scheduler().touch({"lock", reinterpret_cast<Address>(name.object), publishes});
  thread.acquire(mutex.released);
  mutex.owner = &thread;
  ++mutex.depth;
  mutex.queue.set_available(false);
}

void end_library_call(Mutex& mutex, const MutexName& name, bool publishes) {
  if (publishes) self().release(mutex.released);
  if (--mutex.depth > 0) return;
  if (mutex.has_waiters()) scheduler().touch(step_on("unlock", name.object, Step::Role::kReleases));
  mutex.owner = nullptr;
  mutex.queue.set_available(true);
}

}  // namespace

int lock_stream(FILE* stream, Time deadline) {
  StreamLock& lock = lock_of(stream);
  return take_mutex(lock.mutex, lock.name(), deadline);
}

void unlock_stream(FILE* stream) {
  StreamLock& lock = lock_of(stream);
  unlock_mutex(lock.mutex, lock.name());
}

void order_calls_on(FILE* stream) {
  lock_of(stream).orders_calls = true;
}

void wait_for_all_streams() {
  const std::vector<StreamLock*>& streams = state<LibraryLocks>().streams;
  // Other threads may add to the list during a wait.
  for (size_t index = 0; index < streams.size(); ++index) {
    StreamLock& lock = *streams[index];
    begin_library_call(lock.mutex, lock.name(), false);
    end_library_call(lock.mutex, lock.name(), false);
  }
}

StreamCall::StreamCall(FILE* stream) {
  if (inside_simulator() || stream == nullptr) return;
  const SimulatorScope simulator;
  // The program cannot read back what it prints, so the order of that changes nothing.
  if (stream != stdout && stream != stderr && are_file_calls_steps()) {
    scheduler().point({"use a FILE", reinterpret_cast<Address>(stream), true});
  }
  lock_ = &lock_of(stream);
  begin_library_call(lock_->mutex, lock_->name(), lock_->orders_calls);
}

StreamCall::~StreamCall() {
  if (lock_ == nullptr) return;
  const SimulatorScope simulator;
  end_library_call(lock_->mutex, lock_->name(), lock_->orders_calls);
}

LoaderCall::LoaderCall(Purpose purpose) : purpose_(purpose) {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  LibraryLocks& locks = state<LibraryLocks>();
  begin_library_call(locks.loader, locks.loader_name(), purpose_ == kLoads);
  // No probe announces the call of a library's constructor.
  outer_frame_ = self().frame;
  if (purpose_ == kLoads) self().frame = sites().here();
}

LoaderCall::~LoaderCall() {
  if (inside_simulator()) return;
  const SimulatorScope simulator;
  self().frame = outer_frame_;
  LibraryLocks& locks = state<LibraryLocks>();
  end_library_call(locks.loader, locks.loader_name(), purpose_ == kLoads);
}

}  // namespace heddle::sim::host
