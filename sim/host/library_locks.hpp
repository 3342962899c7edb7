// The locks that the C library takes inside its own calls: that of each FILE, and the loader's.
//
// A call holds the lock from its start to its end, since it may block or call the program back. It
// has a scheduling point only if it must wait. The scopes below are opened on the program's side,
// and do nothing for the simulator's own calls.
#pragma once

#include <cstdio>

#include "sim/core/agent.hpp"

namespace heddle::sim::host {

struct StreamLock;

// flockfile and funlockfile. These do have scheduling points, like a mutex's.
int lock_stream(FILE* stream, Time deadline);
void unlock_stream(FILE* stream);
// The stream's calls run the program's own code, which may rely on the lock to order it.
void order_calls_on(FILE* stream);
// Waits until no other thread holds any stream, as fflush(NULL) does.
void wait_for_all_streams();

// One stdio call. It comes after all that other threads did under flockfile. It publishes nothing
// itself, or two threads that print would hide their races.
class StreamCall {
 public:
  explicit StreamCall(FILE* stream);
  StreamCall(const StreamCall&) = delete;
  StreamCall& operator=(const StreamCall&) = delete;
  ~StreamCall();

 private:
  StreamLock* lock_ = nullptr;
};

// One call of the loader. It comes after every earlier call that loaded a library.
class LoaderCall {
 public:
  enum Purpose : uint8_t { kLoads, kLooksUp };

  explicit LoaderCall(Purpose purpose);
  LoaderCall(const LoaderCall&) = delete;
  LoaderCall& operator=(const LoaderCall&) = delete;
  ~LoaderCall();

 private:
  Purpose purpose_;
  SiteId outer_frame_ = SiteId::kNone;
};

// For a call that takes the loader's lock only for a moment.
inline void wait_for_loader() {
  const LoaderCall call(LoaderCall::kLooksUp);
}

}  // namespace heddle::sim::host
