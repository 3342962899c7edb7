// Programs that do something to their process before their first choice, and check in every
// execution that they find it as they left it.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <string>
#include <thread>

#define SCENARIO_MAIN
#include "tests/support/scenario.hpp"

// Marks the end of the start with one byte in descriptor 3, which the test leads to a log that no
// execution restores. Then it makes choices.
static void start_threads() {
  REQUIRE(write(3, "x", 1) == 1);
  std::thread([] {}).join();
}

static char next_byte(int file) {
  char byte = 0;
  REQUIRE(read(file, &byte, 1) == 1);
  return byte;
}

static int (*load_plugin())() {
  void* plugin = dlopen(PLUGIN, RTLD_NOW);
  REQUIRE(plugin != nullptr);
  REQUIRE(*static_cast<int*>(dlsym(plugin, "budget_in_constructor")) == 42);
  return reinterpret_cast<int (*)()>(dlsym(plugin, "take"));
}

// The argument of these is a file that holds "abc".

SCENARIO(reads_a_file, "") {
  std::FILE* file = std::fopen(scenario_arguments[0], "r");
  REQUIRE(std::fgetc(file) == 'a');
  std::fclose(file);
  start_threads();
}

SCENARIO(reads_on_in_an_open_file, "") {
  const int file = open(scenario_arguments[0], O_RDONLY);
  REQUIRE(next_byte(file) == 'a');
  start_threads();
  REQUIRE(next_byte(file) == 'b');
  REQUIRE(close(file) == 0);
}

SCENARIO(lists_an_open_folder, "") {
  DIR* folder = opendir("/");
  start_threads();
  REQUIRE(readdir(folder) != nullptr);
}

SCENARIO(maps_a_file, "") {
  const int file = open(scenario_arguments[0], O_RDONLY);
  auto* text = static_cast<char*>(mmap(nullptr, 3, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0));
  start_threads();
  REQUIRE(text[0]++ == 'a');
}

SCENARIO(maps_a_file_and_unmaps_it_later, "") {
  const int file = open(scenario_arguments[0], O_RDONLY);
  auto* text = static_cast<char*>(mmap(nullptr, 3, PROT_READ, MAP_PRIVATE, file, 0));
  start_threads();
  REQUIRE(text[0] == 'a');
  REQUIRE(munmap(text, 3) == 0);
}

SCENARIO(maps_more_than_a_file_has, "") {
  const int file = open(scenario_arguments[0], O_RDONLY);
  auto* text =
      static_cast<char*>(mmap(nullptr, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0));
  start_threads();
  REQUIRE(text[0]++ == 'a');
}

SCENARIO(changes_the_flags_of_an_open_file, "") {
  const int file = open(scenario_arguments[0], O_RDONLY | O_CLOEXEC);
  start_threads();
  REQUIRE(fcntl(file, F_GETFD) == FD_CLOEXEC && (fcntl(file, F_GETFL) & O_NONBLOCK) == 0);
  REQUIRE(fcntl(file, F_SETFL, O_NONBLOCK) == 0);
}

SCENARIO(converts_text, "") {
  iconv_close(iconv_open("UTF-8", "KOI8-R"));
  start_threads();
  for (int round = 0; round < 5; ++round) iconv_close(iconv_open("UTF-8", "ISO-8859-2"));
}

SCENARIO(locks_a_file, "") {
  const int file = open(scenario_arguments[0], O_RDONLY);
  REQUIRE(flock(file, LOCK_EX | LOCK_NB) == 0);
  start_threads();
  close(file);
  REQUIRE(flock(open(scenario_arguments[0], O_RDONLY), LOCK_EX | LOCK_NB) == 0);
}

SCENARIO(opens_many_files, "") {
  int last = 0;
  for (int count = 0; count < 300; ++count) last = open(scenario_arguments[0], O_RDONLY);
  start_threads();
  REQUIRE(next_byte(last) == 'a');
}

SCENARIO(reads_a_device, "") {
  alignas(4096) static std::array<char, 4096> untouched;
  const int device = open("/dev/zero", O_RDONLY);
  start_threads();
  REQUIRE(read(device, untouched.data(), 1) == 1);
}

SCENARIO(loads_a_library, "") {
  const auto take = load_plugin();
  start_threads();
  REQUIRE(take() == 42);
}

SCENARIO(loads_a_library_and_closes_it_later, "") {
  void* plugin = dlopen(PLUGIN, RTLD_NOW);
  start_threads();
  REQUIRE(reinterpret_cast<int (*)()>(dlsym(plugin, "take"))() == 42);
  REQUIRE(dlclose(plugin) == 0);
}

SCENARIO(changes_a_file, "") {
  const int file = open(scenario_arguments[0], O_RDWR);
  start_threads();
  REQUIRE(next_byte(file) == 'a');
  REQUIRE(pwrite(file, "z", 1, 0) == 1);
}

SCENARIO(changes_a_file_by_way_of_proc, "") {
  const std::string path = scenario_arguments[0];
  const size_t slash = path.rfind('/');
  REQUIRE(chdir(path.substr(0, slash).c_str()) == 0);
  const int file = open(path.c_str(), O_RDONLY);
  char letter = 'p';
  for (const std::string& route :
       {"/proc/self/cwd" + path.substr(slash), "/proc/self/root" + path,
        "/dev/fd/" + std::to_string(file),
        "/proc/" + std::to_string(getpid()) + "/cwd" + path.substr(slash)}) {
    REQUIRE(write(open(route.c_str(), O_WRONLY), &++letter, 1) == 1);
    REQUIRE(next_byte(open(path.c_str(), O_RDONLY)) == letter);
  }
  // What has no path is still reached.
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(open(("/dev/fd/" + std::to_string(ends[1])).c_str(), O_WRONLY), "a", 1) == 1);
  REQUIRE(next_byte(ends[0]) == 'a');
  REQUIRE(next_byte(open("/proc/self/status", O_RDONLY)) == 'N');
  start_threads();
}

SCENARIO(fills_a_pipe, "") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], "a", 1) == 1);
  start_threads();
  REQUIRE(next_byte(ends[0]) == 'a');
}

SCENARIO(fills_a_file_with_no_name, "") {
  const int file = fileno(std::tmpfile());
  start_threads();
  REQUIRE(lseek(file, 0, SEEK_END) == 0);
  REQUIRE(write(file, "a", 1) == 1);
}

// Thread-locals of a library that is loaded late, in every thread that there may be by then.
SCENARIO(thread_locals, "") {
  std::thread([] {}).join();  // Its block is used again.
  int (*take)() = nullptr;
  sem_t loaded;
  sem_init(&loaded, 0, 0);
  std::thread older([&] {
    sem_wait(&loaded);
    REQUIRE(take() == 42);
  });
  std::thread([&] {
    take = load_plugin();
    REQUIRE(take() == 42);
    sem_post(&loaded);
  }).join();
  older.join();
  REQUIRE(take() == 42);
  for (int count = 0; count < 3; ++count) std::thread([&] { REQUIRE(take() == 42); }).join();
}
