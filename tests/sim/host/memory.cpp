// The host's heap, stacks and mappings.
#include <sys/mman.h>

#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/support/scenario.hpp"

static int* four_numbers() {
  return opaque(new int[4]());  // the allocation
}

SCENARIO(reading_freed_memory, "use-after-free") {
  int* numbers = four_numbers();
  delete[] opaque(numbers);  // the free
  opaque(numbers[1]);        // the stale read
}

SCENARIO(freeing_twice, "use-after-free") {
  int* numbers = four_numbers();
  delete[] opaque(numbers);
  delete[] opaque(numbers);
}

SCENARIO(locking_a_freed_mutex, "use-after-free") {
  auto* mutex = new std::mutex();
  delete opaque(mutex);
  mutex->lock();
}

SCENARIO(one_byte_past_the_end, "out-of-bounds") {
  opaque(static_cast<char*>(std::malloc(13)))[13] = 1;
}

SCENARIO(before_the_start, "out-of-bounds") {
  opaque(four_numbers()[-1]);
}

SCENARIO(past_a_large_block, "out-of-bounds") {
  std::vector<char> bytes(3 << 20);
  std::memset(bytes.data(), 1, opaque(bytes.size() + 1));
}

SCENARIO(an_overrun_inside_the_c_library, "out-of-bounds") {
  char* text = opaque(static_cast<char*>(std::malloc(4)));
  std::sprintf(text, "%d", opaque(123456));
  std::free(text);
}

SCENARIO(freeing_the_middle, "api-misuse") {
  std::free(opaque(four_numbers() + 1));
}

SCENARIO(a_negative_size, "size-overflow") {
  opaque(std::malloc(opaque(-8)));
}

SCENARIO(every_allocator, "pass") {
  for (const size_t alignment : {32, 4096, 1 << 21}) {
    char* block = opaque(static_cast<char*>(std::aligned_alloc(alignment, alignment)));
    REQUIRE(reinterpret_cast<uintptr_t>(block) % alignment == 0);
    block[alignment - 1] = 9;
    char* larger = static_cast<char*>(std::realloc(block, 2 * alignment));
    REQUIRE(larger[alignment - 1] == 9);
    std::free(larger);
  }
  REQUIRE(opaque(std::malloc(size_t{1} << 50)) == nullptr);
}

SCENARIO(freed_memory_is_used_again, "pass") {
  for (int round = 0; round < 200; ++round) {
    char* block = opaque(static_cast<char*>(std::calloc(1, 500'000)));
    REQUIRE(block[0] == 0 && block[499'999] == 0);
    block[499'999] = 1;
    std::free(opaque(block));
  }
}

SCENARIO(a_null_pointer, "crash") {
  std::thread([] { *opaque<int*>(nullptr) = 1; }).join();  // the null store
}

static int descend(int depth) {
  char frame[1024];
  return depth == 0 ? 0 : opaque(descend(depth - 1)) + (opaque(&frame[0]) == nullptr ? 1 : 0);
}

SCENARIO(a_deep_stack, "pass") {
  std::thread([] { descend(opaque(4000)); }).join();
}

SCENARIO(a_stack_overflow, "crash") {
  std::thread([] { descend(opaque(-1)); }).join();
}

SCENARIO(mappings_start_empty, "pass") {
  auto* page = static_cast<char*>(
      mmap(nullptr, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(page[100]++ == 0);
}

SCENARIO(a_large_state_before_the_first_choice, "pass") {
  std::vector<char> bytes(20 << 20, 1);
  std::thread([&] { ++bytes[12345]; }).join();
  REQUIRE(bytes[12345] == 2);
}
