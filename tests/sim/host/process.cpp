// The process's start and end, its files, and what is not modelled.
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <unistd.h>
#include <x86intrin.h>

#include <atomic>
#include <cassert>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "tests/support/scenario.hpp"

namespace fs = std::filesystem;

static void make_a_choice() {
  std::thread(std::this_thread::yield).join();
}

SCENARIO(every_execution_starts_alike, "pass") {
  static int global = 0;
  thread_local int local = 0;
  make_a_choice();
  REQUIRE(global++ == 0 && local++ == 0 && std::rand() == 1804289383);
  REQUIRE(std::getenv("HEDDLE_TEST_MARK") == nullptr && setenv("HEDDLE_TEST_MARK", "1", 1) == 0);
  static const int first_descriptor = open("/dev/null", O_RDONLY);
  REQUIRE(first_descriptor < 16 && fs::current_path() != "/" && chdir("/") == 0);
  REQUIRE(std::fclose(stdout) == 0);
}

SCENARIO(a_library_loaded_late, "pass") {
  make_a_choice();
  void* library = dlopen("libresolv.so.2", RTLD_NOW);
  REQUIRE(library != nullptr && dlclose(library) == 0);
}

SCENARIO(a_static_dies_under_a_thread, "use-after-free") {
  struct Registry {
    int* entry = new int(0);
    ~Registry() {
      delete entry;
      std::this_thread::yield();
    }
  };
  static const Registry registry;
  std::thread([entry = reinterpret_cast<std::atomic<int>*>(registry.entry)] {
    std::this_thread::sleep_for(std::chrono::microseconds(1));
    entry->load();
  }).detach();
}

SCENARIO(exit_handlers_run_in_order, "pass") {
  static int order = 0;
  struct Step {
    int expected;
    ~Step() { REQUIRE(++order == expected); }
  };
  std::atexit([] { _exit(order == 2 ? 0 : 1); });
  static const Step second = {2};
  thread_local const Step first = {1};
  std::exit(opaque(9));
}

SCENARIO(quick_exit_runs_only_its_own_handlers, "pass") {
  std::atexit(std::abort);
  std::at_quick_exit([] { _exit(0); });
  std::quick_exit(opaque(9));
}

SCENARIO(the_c_library_exits_with_an_error, "crash") {
  make_a_choice();
  errx(2, "no input");
}

SCENARIO(the_c_library_exits_through_the_handlers, "pass") {
  make_a_choice();
  std::atexit([] { _exit(0); });
  errx(2, "no input");
}

SCENARIO(the_process_and_its_threads_have_numbers_of_their_own, "pass") {
  std::thread([] { REQUIRE(setpriority(PRIO_PROCESS, gettid(), 19) == 0); }).join();
  REQUIRE(getpgid(getpid()) == -1 && errno == ESRCH);  // No real process answers to it.
  REQUIRE(fs::equivalent("/proc/" + std::to_string(getpid()) + "/exe", "/proc/self/exe"));
}

SCENARIO(process_times_are_virtual, "pass") {
  tms spent = {};
  const clock_t start = times(&spent);
  sleep(100);
  REQUIRE((times(&spent) - start) / sysconf(_SC_CLK_TCK) == 100);
}

SCENARIO(main_leaves_first, "crash") {
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::hours(1));
    std::exit(3);
  }).detach();
  pthread_exit(nullptr);
}

SCENARIO(an_escaped_exception, "crash") {
  std::thread([] { throw std::runtime_error("the <disk> is \x1b[31mfull"); }).join();
}

SCENARIO(a_failed_assertion, "crash") {
  std::puts("printed first");
  assert(opaque(1) == 2);
}

SCENARIO(a_division_by_zero, "crash") {
  opaque(opaque(1) / opaque(0));
}

SCENARIO(a_handled_signal, "pass") {
  static volatile sig_atomic_t caught = 0;
  std::signal(SIGUSR1, [](int) { caught = 1; });
  std::raise(SIGUSR1);
  REQUIRE(caught == 1);
}

SCENARIO(a_handler_in_strict_c, "pass") {
  __sysv_signal(SIGTERM, [](int) {});
  std::raise(SIGTERM);
  REQUIRE(std::signal(SIGTERM, SIG_IGN) == SIG_DFL);
}

SCENARIO(rare_random_numbers, "crash") {
  std::random_device device;
  char byte = 0;
  std::ifstream("/dev/urandom").get(byte);
  REQUIRE(device() % 4 != 1 || byte % 4 != 1);
}

SCENARIO(an_order_by_address, "crash") {
  const std::set<void*> blocks = {new int, new int};
  std::atomic<uintptr_t> mixed = 0;
  for (void* block : blocks) {
    std::thread([&, block] { mixed = mixed + reinterpret_cast<uintptr_t>(block); }).detach();
  }
  for (size_t turn = std::hash<std::thread::id>()(std::this_thread::get_id()) % 7; turn-- > 0;) {
    std::this_thread::yield();
  }
  _exit(mixed == 0 ? 0 : 1);
}

SCENARIO(reading_the_processor_counter, "diverged") {
  make_a_choice();
  for (uint64_t turn = __rdtsc() / 64 % 31; turn-- > 0;) std::this_thread::yield();
}

SCENARIO(forking, "not-modelled") {
  opaque(system("true"));
}

SCENARIO(closing_every_descriptor, "pass") {
  const int file = open("/dev/null", O_RDONLY);
  make_a_choice();
  closefrom(file);
  REQUIRE(fcntl(file, F_GETFD) == -1);
  for (int number = 0; number < 1024; ++number) close(number);
}

SCENARIO(temporary_files, "pass") {
  make_a_choice();
  REQUIRE(fs::is_empty(fs::temp_directory_path()));
  std::string name = fs::temp_directory_path() / "XXXXXX";
  REQUIRE(mkstemp(name.data()) >= 0 && fs::exists(name));
}

// The rest take arguments, or need options.

SCENARIO(changing_files, "") {
  const fs::path folder = scenario_arguments[0];
  make_a_choice();
  REQUIRE(!fs::exists(folder / "new") && fs::exists(folder / "doomed"));
  std::ofstream(folder / "log", std::ios::app) << " more";
  fs::create_directories(folder / "new/deep");
  fs::rename(folder / "doomed", folder / "new/deep/moved");
  REQUIRE(fs::file_size(folder / "log") == 8 && fs::file_size(folder / "new/deep/moved") == 3);
  REQUIRE(!fs::exists(folder / "doomed") && fs::remove_all(folder / "new") == 3);
  std::fputs(", unflushed", std::fopen((folder / "log").c_str(), "a"));
}

SCENARIO(changing_links_and_folders, "") {
  fs::current_path(scenario_arguments[0]);
  make_a_choice();
  const auto entries = [](const char* path) {
    return std::distance(fs::directory_iterator(path), {});
  };
  REQUIRE(fchmod(open("sub/kept", O_RDONLY), 0400) == 0);
  fs::create_symlink(fs::absolute("log"), "absolute");
  fs::create_symlink("log", "relative");
  fs::create_symlink(fs::absolute("log"), fs::temp_directory_path() / "link");
  for (const fs::path& link :
       {fs::path("absolute"), fs::path("relative"), fs::temp_directory_path() / "link"}) {
    std::ofstream(link, std::ios::app) << "+";
  }
  REQUIRE(fs::file_size("log") == 6 && fs::is_symlink("relative") && entries(".") == 5);
  REQUIRE(!fs::create_directory("sub") && fs::create_directory("new/") && rmdir("sub") != 0);
  REQUIRE(fs::file_size("new/../sub/kept") == 4 && !fs::exists("missing/../log"));
  REQUIRE(fs::canonical("new") == fs::current_path() / "new");
  fs::rename("sub", "new/moved");
  REQUIRE(!fs::exists("sub/kept") && fs::file_size("new/moved/kept") == 4);
  std::ofstream("full/more") << 1;
  REQUIRE(entries("full") == 2 && fs::remove_all("full") == 3 && !fs::exists("full"));
  const fs::path inner = fs::absolute("new");
  fs::current_path("new");
  REQUIRE(fs::current_path() == inner && fs::file_size("../log") == 6);
}

SCENARIO(echoing, "") {
  make_a_choice();
  int number = 0;
  std::cin >> number;
  REQUIRE(number == 42);
  std::cout << "cpus " << std::thread::hardware_concurrency() << "\n";
}

SCENARIO(looping_unseen, "") {
  for (;;) opaque(0);  // the endless loop
}

SCENARIO(allocating_without_end, "") {
  for (;;) std::memset(opaque(std::malloc(1 << 20)), 1, 1 << 20);
}

SCENARIO(printing_without_end, "") {
  for (;;) std::puts("again");
}
