// The notifier stores the state and then looks for sleepers; the sleeper registers and then looks
// at the state. Without a full fence in the notifier both can read the old value, on x86 too
// ([atomics.order]). Modelled on oneTBB #2136.
// expect: deadlock
// options:
#include <semaphore.h>
#include <atomic>
#include <string>
#include <thread>

static std::atomic<bool> unlocked{false};
static std::atomic<int> sleepers{0};
static sem_t bell;

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  sem_init(&bell, 0, 0);
  std::thread waiter([] {
    sleepers.fetch_add(1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!unlocked.load(std::memory_order_acquire)) sem_wait(&bell);
  });
  unlocked.store(true, std::memory_order_release);
  if (!bug) std::atomic_thread_fence(std::memory_order_seq_cst);
  if (sleepers.load(std::memory_order_acquire) > 0) sem_post(&bell);
  waiter.join();
  sem_destroy(&bell);
}
