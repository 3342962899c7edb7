// Two threads each set their own counter to the sum of both, five times. The bound is passed only
// if they alternate at every round and an observer looks last, which takes eight preemptions.
// expect: crash
// options:
#include <atomic>
#include <cassert>
#include <string>
#include <thread>

static std::atomic<int> left{1}, right{1};

static void grow(std::atomic<int>* own) {
  for (int round = 0; round < 5; ++round) {
    const int first = left.load();
    own->store(first + right.load());
  }
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  const int capacity = bug ? 143 : 144;
  std::thread a(grow, &left), b(grow, &right);
  std::thread observer([&] { assert(left <= capacity && right <= capacity); });
  for (std::thread* thread : {&a, &b, &observer}) thread->join();
}
