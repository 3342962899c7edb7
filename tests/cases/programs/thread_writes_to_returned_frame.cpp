// A function hands the address of a local to a worker and returns without waiting. The worker's
// store comes after the local's life has ended ([basic.stc]), in due order, so it is no race.
// expect: use-after-free
// options:
#include <atomic>
#include <string>
#include <thread>

static std::atomic<int*> reply{nullptr};
static std::atomic<bool> go{false};

[[gnu::noinline]] static void submit(int* lasting) {
  int locals[256] = {};
  reply = lasting ? lasting : locals;
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  int status = 0;
  std::thread worker([] {
    while (!go) std::this_thread::yield();
    *reply.load() = 1;
  });
  submit(bug ? nullptr : &status);
  go = true;
  worker.join();
}
