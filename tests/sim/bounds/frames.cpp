// Uses of locals whose life has ended, and correct programs that leave frames in unusual ways.
#include <alloca.h>
#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>

#include <csetjmp>
#include <csignal>

#include "tests/support/scenario.hpp"

namespace {

int lasting;
int* lent;

// A thread that adds to `*lent` each time that it is asked to.
class Helper {
 public:
  explicit Helper(void (*job)() = [] { ++*lent; }) : job_(job) {
    sem_init(&asked_, 0, 0);
    sem_init(&done_, 0, 0);
    pthread_create(&thread_, nullptr, serve, this);
  }
  ~Helper() {
    job_ = nullptr;
    ask();
    pthread_join(thread_, nullptr);
  }

  void ask() { sem_post(&asked_); }
  void wait() { sem_wait(&done_); }
  [[gnu::always_inline]] void run() {
    sem_post(&asked_);
    sem_wait(&done_);
  }

 private:
  static void* serve(void* argument) {
    Helper& helper = *static_cast<Helper*>(argument);
    while (sem_wait(&helper.asked_) == 0 && helper.job_ != nullptr) {
      helper.job_();
      sem_post(&helper.done_);
    }
    return nullptr;
  }

  void (*job_)();
  pthread_t thread_{};
  sem_t asked_{};
  sem_t done_{};
};

[[gnu::noipa]] void lend(bool local_one) {
  int local[8] = {};
  lent = local_one ? opaque(local) : &lasting;
}

[[gnu::noipa]] void share_a_local(Helper& helper) {
  int local = 0;
  lent = opaque(&local);
  helper.run();
  REQUIRE(local == 1);
}

[[gnu::noipa]] void wait_in_a_large_frame(Helper& helper) {
  char room[512];
  opaque(room);
  helper.wait();
  opaque(room);
}

}  // namespace

BUGGY(a_thread_uses_its_own_returned_frame, "use-after-free", "whose function has returned") {
  lend(bug);
  opaque(*lent);
}

BUGGY(a_copy_from_a_returned_frame, "use-after-free", "whose function has returned") {
  int copy = 0;
  lend(bug);
  std::memcpy(opaque(&copy), lent, opaque(sizeof copy));
}

BUGGY(another_thread_uses_a_returned_frame, "use-after-free", "the stack of the main thread") {
  Helper helper;
  share_a_local(helper);
  lend(bug);
  helper.run();
}

BUGGY(a_new_frame_lies_over_the_returned_one, "use-after-free", "whose function has returned") {
  Helper helper;
  lend(bug);
  helper.ask();
  wait_in_a_large_frame(helper);
}

BUGGY(a_mutex_in_a_returned_frame, "use-after-free", "whose function has returned") {
  static pthread_mutex_t lasting_mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_mutex_t* mutex;
  Helper helper([] {
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
  });
  [&]() __attribute__((noipa)) {
    pthread_mutex_t local = PTHREAD_MUTEX_INITIALIZER;
    mutex = bug ? opaque(&local) : &lasting_mutex;
  }
  ();
  helper.run();
}

BUGGY(another_thread_uses_a_local_after_its_block, "use-after-free", "'inner'") {
  Helper helper;
  int outer = 0;
  lent = opaque(&outer);
  helper.run();
  if (opaque(true)) {
    int inner = 0;
    lent = opaque(&inner);
    helper.run();
    if (!bug) lent = &outer;
  }
  helper.run();
}

BUGGY(the_stack_of_an_ended_thread, "use-after-free", "thread 1, which has ended") {
  pthread_t thread;
  const auto body = [](void* local_one) -> void* {
    lend(local_one != nullptr);
    return nullptr;
  };
  pthread_create(&thread, nullptr, body, bug ? &lasting : nullptr);
  pthread_join(thread, nullptr);
  opaque(*lent);
}

CORRECT(frames_left_by_exceptions_and_jumps, "") {
  static std::jmp_buf target;
  Helper helper;
  try {
    share_a_local(helper);
    [] { throw 1; }();
  } catch (int) {
    share_a_local(helper);
  }
  if (setjmp(target) == 0) {
    [&]() __attribute__((noipa)) {
      share_a_local(helper);
      std::longjmp(target, 1);
    }
    ();
  }
  share_a_local(helper);
}

CORRECT(lent_memory_from_alloca_and_temporaries, "") {
  Helper helper;
  for (int round = 1; round < 8; ++round) {
    lent = static_cast<int*>(alloca(opaque(16)));
    *lent = 0;
    helper.run();
    [&](int&& temporary) {
      lent = &temporary;
      helper.run();
    }(0);
  }
}

CORRECT(a_local_in_a_signal_handler, "") {
  static Helper* handlers_helper;
  Helper helper;
  handlers_helper = opaque(&helper);
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = [](int signal, siginfo_t* info, void* /*context*/) {
    siginfo_t copy;
    std::memcpy(&copy, info, opaque(sizeof copy));
    REQUIRE(copy.si_signo == signal);
    share_a_local(*handlers_helper);
  };
  sigaction(SIGUSR1, &action, nullptr);
  raise(SIGUSR1);
}

CORRECT(locals_of_the_c_library, "") {
  static Helper* sorters_helper;
  Helper helper;
  sorters_helper = opaque(&helper);
  int values[8] = {3, 1, 4, 1, 5, 9, 2, 6};
  std::qsort(values, 8, sizeof(int), [](const void* first, const void* second) {
    share_a_local(*sorters_helper);
    return *static_cast<const int*>(first) - *static_cast<const int*>(second);
  });
}

// The coroutine's stack lies above frames that are still alive.
CORRECT(a_coroutine_on_a_local_array, "") {
  static ucontext_t caller;
  static ucontext_t coroutine;
  static Helper* coroutines_helper;
  char stack[256 << 10];
  Helper helper;
  coroutines_helper = opaque(&helper);
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = opaque(stack), .ss_size = sizeof stack};
  coroutine.uc_link = &caller;
  const auto body = [] {
    ++*lent;
    coroutines_helper->run();
    share_a_local(*coroutines_helper);
  };
  makecontext(&coroutine, body, 0);
  []() __attribute__((noipa)) {
    int local = 0;
    lent = opaque(&local);
    swapcontext(&caller, &coroutine);
    REQUIRE(local == 2);
  }
  ();
}

CORRECT(blocks_that_end_alike, "") {
  Helper helper;
  for (int round = 0; round < 2; ++round) {
    if (opaque(round) == 0) {
      int first = 0;
      lent = opaque(&first);
      helper.run();
    } else {
      int second = 0;
      lent = opaque(&second);
      helper.run();
    }
  }
}
