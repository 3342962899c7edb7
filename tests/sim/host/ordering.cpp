// Races on the host, and the many ways of ordering that must not be taken for one.
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/scenario.hpp"

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;

static int shared_value = 0;
static std::atomic<int> flag = 0;

template <typename First, typename Second>
static void together(First first, Second second) {
  const std::jthread other(first);
  second();
}

static void pass_message(std::memory_order store, std::memory_order load, bool fences) {
  together(
      [=] {
        shared_value = 1;  // the producer's write
        if (fences) std::atomic_thread_fence(kRelease);
        flag.store(1, store);
      },
      [=] {
        while (flag.load(load) == 0) {
        }
        if (fences) std::atomic_thread_fence(kAcquire);
        REQUIRE(shared_value == 1);  // the consumer's read
      });
}

SCENARIO(release_and_acquire, "pass") {
  pass_message(kRelease, kAcquire, false);
}

SCENARIO(relaxed_store, "race") {
  pass_message(kRelaxed, kAcquire, false);
}

SCENARIO(relaxed_load, "race") {
  pass_message(kRelease, kRelaxed, false);
}

SCENARIO(fences, "pass") {
  pass_message(kRelaxed, kRelaxed, true);
}

SCENARIO(a_release_sequence, "pass") {
  const std::jthread relay([] {
    for (int expected = 1; !flag.compare_exchange_weak(expected, 2, kRelaxed);) expected = 1;
  });
  together([] { shared_value = 1, flag.store(1, kRelease); },
           [] {
             while (flag.load(kAcquire) != 2) {
             }
             REQUIRE(shared_value == 1);
           });
}

SCENARIO(neighbouring_bytes, "pass") {
  static std::array<char, 200> bytes;
  together([] { std::memset(bytes.data(), 1, opaque(67)); },
           [] { std::memset(&bytes[67], 2, opaque(133)); });
}

SCENARIO(one_byte_of_overlap, "race") {
  std::vector<char> bytes(20000);
  together([&] { std::memset(bytes.data(), 1, opaque(10001)); },
           [&] { std::memset(&bytes[10000], 1, opaque(10000)); });
}

SCENARIO(a_race_inside_call_once, "race") {
  static std::once_flag once;
  static int value = 0;
  std::thread reader([] { opaque(value); });
  std::call_once(once, [] { value = 1; });
  reader.join();
}

SCENARIO(two_different_mutexes, "race") {
  std::mutex locks[2];
  const auto add = [&](int index) {
    const std::lock_guard lock(locks[index]);
    ++shared_value;
  };
  together([&] { add(0); }, [&] { add(1); });
}

SCENARIO(a_shared_string, "race") {
  std::string text;
  together([&] { text += "one"; }, [&] { text += "two"; });
}

SCENARIO(a_plain_flag, "race") {
  static volatile bool done = false;
  together([] { done = true; },
           [] {
             while (!done) {
             }
           });
}

SCENARIO(shared_pointers, "pass") {
  auto values = std::make_shared<std::vector<int>>(2);
  const std::jthread first([values] { (*values)[0] = 1; });
  const std::jthread second([values] { (*values)[1] = 1; });
  values.reset();
}

SCENARIO(an_atomic_shared_pointer, "pass") {
  std::atomic<std::shared_ptr<int>> latest = std::make_shared<int>(1);
  const auto advance = [&] { latest = std::make_shared<int>(*latest.load() + 1); };
  together(advance, advance);
}

SCENARIO(the_standard_streams, "pass") {
  const auto print = [] { std::cout << "value " << 1.5 << std::string("text") << std::endl; };
  together(print, print);
}

SCENARIO(the_wide_standard_streams, "pass") {
  const auto print = [] { std::wclog << std::setw(3) << 1; };
  together(print, print);
}

SCENARIO(a_shared_log_file, "race") {
  std::ofstream log("/dev/null");
  const auto print = [&] { log << "a line\n"; };
  together(print, print);
}

SCENARIO(a_shared_string_stream, "race") {
  std::ostringstream log;
  const auto print = [&] { log << 42; };
  together(print, print);
}

SCENARIO(streams_that_are_safe_to_share, "pass") {
  struct Discarding : std::streambuf {
    int overflow(int letter) override { return letter; }
  } unbuffered;
  std::ostream sink(&unbuffered);
  std::ofstream log("/dev/null");
  std::mutex mutex;
  const auto print = [&] {
    sink << "a line\n";
    if (!log.good()) return;
    const std::lock_guard lock(mutex);
    log << "a line\n";
  };
  together(print, print);
}

// The transfer has the first 8 bytes of the buffer, while another thread writes one byte.
static void transfer_beside_a_write(void (*transfer)(char*), size_t written_byte = 7) {
  std::vector<char> buffer(16);
  together([&] { transfer(buffer.data()); }, [&] { *opaque(&buffer[written_byte]) = 1; });
}

static void read_in_pieces(char* buffer) {
  const std::array<iovec, 2> pieces = {{{buffer, 4}, {buffer + 4, 4}}};
  REQUIRE(readv(open("/dev/zero", O_RDONLY), pieces.data(), 2) == 8);
}

SCENARIO(a_buffer_of_read, "race") {
  transfer_beside_a_write(
      [](char* bytes) { REQUIRE(read(open("/dev/zero", O_RDONLY), bytes, 8) == 8); });
}

SCENARIO(a_buffer_of_readv, "race") {
  transfer_beside_a_write(read_in_pieces);
}

SCENARIO(the_byte_after_a_buffer_of_readv, "pass") {
  transfer_beside_a_write(read_in_pieces, 8);
}

SCENARIO(a_buffer_of_fwrite, "race") {
  transfer_beside_a_write([](char* bytes) { REQUIRE(std::fwrite(bytes, 4, 2, stdout) == 2); });
}

SCENARIO(a_buffer_of_an_input_stream, "race") {
  transfer_beside_a_write([](char* bytes) { std::ifstream("/dev/zero").read(bytes, 8); });
}

SCENARIO(the_rest_of_a_short_read, "pass") {
  transfer_beside_a_write([](char* bytes) { std::istringstream("seven b").read(bytes, 16); });
}

SCENARIO(detached_threads_reuse_stacks, "pass") {
  for (int round = 1; round <= 3; ++round) {
    std::thread([] {
      int local = 0;
      *opaque(&local) = 1;
      flag.fetch_add(1, kRelaxed);
    }).detach();
    while (flag.load(kRelaxed) != round) std::this_thread::yield();
  }
}

SCENARIO(a_spin_lock, "pass") {
  const auto add = [] {
    while (flag.exchange(1, kAcquire) != 0) {
    }
    ++shared_value;
    flag.store(0, kRelease);
  };
  together(add, add);
}

SCENARIO(a_bounded_spin, "pass") {
  for (int spins = 0; spins < 20'000 && flag == 0; ++spins) {
  }
}

SCENARIO(an_endless_spin, "livelock") {
  together([] {},
           [] {
             while (flag == 0) {  // the endless spin
             }
           });
}

SCENARIO(a_lost_update, "crash") {
  const auto add = [] { flag = flag + 1; };
  together(add, add);
  REQUIRE(flag == 2);
}

SCENARIO(two_races, "race") {
  static int other_value = 0;
  const auto write = [] {
    *opaque(&shared_value) = 1;
    *opaque(&other_value) = 1;
  };
  together(write, write);
}
