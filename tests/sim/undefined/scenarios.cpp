// Programs that use new heap memory before they write it, and correct ones that look like them.
#define SCENARIO_MAIN
#include <pthread.h>
#include <sched.h>

#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/scenario.hpp"

namespace {

template <typename T>
T* new_block(size_t count = 1) {
  return opaque(static_cast<T*>(std::malloc(count * sizeof(T))));
}

template <typename Body>
void beside(Body body, void (*own)()) {
  pthread_t thread;
  const auto start = [](void* function) -> void* {
    return (*static_cast<Body*>(function))(), nullptr;
  };
  pthread_create(&thread, nullptr, start, &body);
  own();
  pthread_join(thread, nullptr);
}

FILE* temporary_file() {
  return std::fopen((std::string(std::getenv("TMPDIR")) + "/data").c_str(), "w");
}

struct Padded {
  char tag;
  double value;
  unsigned low : 3;
};

struct Node {
  int value;
  Node* next;
};

int chosen;

}  // namespace

BUGGY(a_counter_is_asserted, "uninitialized", "offset 8 of a heap block of 16 bytes") {
  int* counts = new_block<int>(4);
  counts[0] = counts[1] = counts[3] = 0;
  if (!bug) counts[2] = 0;
  const Padded copy = *opaque(new_block<Padded>());
  opaque(&copy);
  ++opaque(counts)[2];  // the increment
  REQUIRE(opaque(counts)[2] == 1);
}

BUGGY(a_sum_is_printed, "uninitialized", "What it prints") {
  double* sum = opaque(bug ? new double : new double());
  *sum += 1.5;
  std::printf("%f\n", *sum);
}

BUGGY(a_sum_is_saved, "uninitialized", "writes to a file") {
  auto* sum = opaque(static_cast<int*>(std::aligned_alloc(64, 64)));
  if (!bug) *sum = 0;
  *sum = *sum * 3 + 1;
  std::fwrite(sum, sizeof(int), 1, temporary_file());
}

BUGGY(a_flag_steers_a_branch, "uninitialized", "What it does next") {
  int* descriptor = new_block<int>();
  if (!bug) *descriptor = 3;
  if (*descriptor < 0) *opaque(&chosen) = 1;
}

BUGGY(a_grown_tail_is_read, "uninitialized", "offset 12 of a heap block of 16 bytes") {
  auto* values = static_cast<int*>(std::realloc(std::calloc(3, sizeof(int)), 4 * sizeof(int)));
  REQUIRE(opaque(values)[bug ? 3 : 2] == 0);
}

BUGGY(a_copy_is_used, "uninitialized", "of a copy of it") {
  Node* node = new_block<Node>();
  node->value = 1;
  if (!bug) node->next = nullptr;
  Node* copy = new_block<Node>();
  std::memcpy(copy, node, opaque(sizeof(Node)));
  int sum = 0;
  for (; copy != nullptr; copy = copy->next) sum += copy->value;  // the walk
  REQUIRE(sum == 1);
}

BUGGY(a_pointer_is_followed, "uninitialized", "It then fails") {
  Node* node = new_block<Node>();
  if (!bug) node->next = new Node();
  opaque(opaque(node)->next->value);
}

BUGGY(a_string_lacks_its_end, "uninitialized", "offset 3 of") {
  char* text = new_block<char>(64);
  std::memcpy(text, "abc", opaque(bug ? 3 : 4));
  text[63] = 0;
  std::puts(text);
}

BUGGY(a_bound_is_never_set, "uninitialized") {
  auto* count = new_block<uint64_t>();
  if (!bug) *count = 2;
  for (uint64_t index = 0; index < *count; ++index) sched_yield();
}

BUGGY(a_loop_with_that_bound_takes_no_step, "uninitialized") {
  auto* count = new_block<uint64_t>();
  if (!bug) *count = 2;
  for (uint64_t left = *count; left != 0; --left) opaque(left);
}

BUGGY(padding_is_compared, "uninitialized") {
  const auto make = [&] {
    Padded* record = new_block<Padded>();
    if (!bug) std::memset(record, 0, sizeof(Padded));
    record->tag = 'a';
    record->value = 2;
    return record;
  };
  const Padded* first = make();
  REQUIRE(std::memcmp(first, make(), opaque(16)) == 0);
}

BUGGY(the_end_of_a_huge_block_is_read, "uninitialized", "a heap block of 4 GiB") {
  constexpr size_t kSize = size_t{4} << 30;
  char* bytes = new_block<char>(kSize);
  if (!bug) bytes[kSize - 1] = 0;
  REQUIRE(opaque(bytes)[kSize - 1] == 0);
}

// The block is allocated in the start that executions share, and few schedules read it too soon.
BUGGY(a_slot_is_read_too_soon, "uninitialized", "What it prints") {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static int* slot = new_block<int>();
  static int turns = 0;
  if (!bug) *slot = 0;
  beside(
      [] {
        pthread_mutex_lock(&mutex);
        if (turns == 3) std::printf("%d\n", *slot);
        pthread_mutex_unlock(&mutex);
      },
      [] {
        for (int turn = 0; turn < 6; ++turn) {
          pthread_mutex_lock(&mutex);
          if (++turns == 5) *slot = 1;
          pthread_mutex_unlock(&mutex);
        }
      });
}

BUGGY(a_block_is_published_unordered, "race", "between its allocation by the main thread") {
  static int* slot = nullptr;
  static bool is_relaxed = bug;
  beside(
      [] {
        int* block = nullptr;
        while ((block = __atomic_exchange_n(&slot, nullptr, __ATOMIC_RELAXED)) == nullptr) {
          sched_yield();
        }
        if (!is_relaxed) __atomic_thread_fence(__ATOMIC_ACQUIRE);
        block[5000] = 1;
        opaque(block);
      },
      [] { __atomic_store_n(&slot, new int[10000], __ATOMIC_RELEASE); });
}

CORRECT(unwritten_bytes_are_copied, "") {
  std::vector<std::optional<Padded>> items;
  while (items.size() < 20) items.emplace_back();  // Growing copies them.
  items[3] = Padded{'a', 1, 2};
  const auto copies = *opaque(&items);
  std::string text;
  for (const auto& copy : copies) text += copy ? "some value " : "none ";
  std::vector<bool> bits;
  for (const char letter : text) bits.push_back(letter == 'e');
  std::printf("%s %d\n", text.c_str(), static_cast<int>(bits[3]));
}

// Such an object is cleared first, its table pointer too.
CORRECT(an_object_with_virtual_functions_is_value_initialized, "") {
  std::promise<void> done;
  done.set_value();
}

CORRECT(zeros_are_stored_atomically, "") {
  static int other;
  int* flags = new_block<int>(64);
  const std::jthread thread([] {
    for (int round = 0; round < 64; ++round) __atomic_load_n(&other, __ATOMIC_SEQ_CST);
  });
  for (int index = 0; index < 64; ++index) __atomic_store_n(&flags[index], 0, __ATOMIC_SEQ_CST);
}

CORRECT(padding_is_saved_and_checked, "") {
  auto* record = new_block<Padded>();
  record->tag = 'a';
  record->value = 2;
  record->low = 5;
  static uint32_t table[256];
  const auto checksum = [&] {
    uint32_t sum = 0;
    for (size_t index = 0; index < sizeof(Padded); ++index) {
      sum = opaque(+table)[(sum ^ reinterpret_cast<uint8_t*>(record)[index]) & 0xff] + sum + 1;
    }
    return sum;
  };
  const uint32_t before = checksum();
  std::fwrite(record, sizeof(Padded), 1, temporary_file());
  std::fwrite(record, sizeof(Padded), 1, stdout);
  const auto* bytes = reinterpret_cast<const uint8_t*>(record);
  std::printf("<%02X-%02X %02X-%02X>", bytes[0], bytes[1], bytes[16], bytes[17]);
  REQUIRE(checksum() == before);
}

CORRECT(a_library_writes_the_zeros, "") {
  char* text = new_block<char>(32);
  auto* mutex = new_block<pthread_mutex_t>();
  auto* condition = new_block<pthread_cond_t>();
  int* number = new_block<int>();
  std::snprintf(text, 32, "%d", opaque(0));
  REQUIRE(std::sscanf(text, "%d", number) == 1 && *number == 0 && text[1] == 0);
  pthread_mutex_init(mutex, nullptr);
  pthread_cond_init(condition, nullptr);
  const timespec past = {};
  REQUIRE(pthread_mutex_lock(mutex) == 0);
  pthread_cond_timedwait(condition, mutex, &past);
  REQUIRE(pthread_mutex_unlock(mutex) == 0 && pthread_mutex_destroy(mutex) == 0);
}

CORRECT(the_output_changes_by_itself, "") {
  opaque(new_block<int>());
  std::printf("%llu\n", __builtin_ia32_rdtsc());
}

CORRECT(huge_blocks_stay_untouched, "--host-memory 300M") {
  for (int index = 0; index < 200; ++index) new_block<char>(index % 2 == 0 ? 1 << 30 : 8 << 20);
}

SCENARIO(two_blocks_are_printed, "") {
  std::printf("%d\n", *new_block<int>());
  std::printf("%ld\n", *new_block<long>());
}

SCENARIO(an_assertion_fails_anyway, "crash") {
  const Padded copy = *new_block<Padded>();
  REQUIRE(opaque(&copy) == nullptr);
}
