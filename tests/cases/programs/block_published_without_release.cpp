// A fresh block is published with a relaxed store, so the other thread's write to it is not ordered
// after its allocation ([basic.life], [intro.races]).
// expect: race|use-after-free
// options:
#include <atomic>
#include <cstdlib>
#include <string>
#include <thread>

static std::atomic<int*> slot{nullptr};

template <std::memory_order kStore, std::memory_order kLoad>
static void hand_over() {
  std::thread filler([] {
    int* block;
    while (!(block = slot.load(kLoad))) std::this_thread::yield();
    *block += 1;
  });
  slot.store(static_cast<int*>(std::calloc(1, sizeof(int))), kStore);
  filler.join();
  std::free(slot);
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  if (bug)
    hand_over<std::memory_order_relaxed, std::memory_order_relaxed>();
  else
    hand_over<std::memory_order_release, std::memory_order_acquire>();
}
