// A test that a waiting worker sleeps: the process's CPU clock stands still unless the worker
// spins.
// expect: crash|livelock
// options:
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  using namespace std::chrono;
  const std::clock_t before = std::clock();
  std::thread worker([&] {
    if (!bug) std::this_thread::sleep_for(100ms);
    while (bug && std::clock() - before < CLOCKS_PER_SEC / 10) {
    }
  });
  worker.join();
  if (std::clock() - before > CLOCKS_PER_SEC / 20) std::abort();
}
