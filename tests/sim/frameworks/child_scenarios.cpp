// Programs that start child processes.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <fstream>
#include <thread>

#define SCENARIO_MAIN
#include "tests/sim/frameworks/counting.hpp"
#include "tests/support/scenario.hpp"

namespace {

int changed = 0;

// The status of a child that runs `body`.
template <typename Body>
int status_of(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    body();
    _exit(0);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

void exec_scenario(const char* name) {
  char* const arguments[] = {const_cast<char*>("again"), const_cast<char*>(name), nullptr};
  char* const environment[] = {const_cast<char*>("GIVEN=yes"), nullptr};
  execve("/proc/self/exe", arguments, environment);
}

}  // namespace

SCENARIO(a_child_prints_unwritten_memory, "uninitialized") {
  const int* unwritten = opaque(new int);
  status_of([&] {
    std::printf("%d\n", *unwritten);
    std::fflush(stdout);
  });
}

CORRECT(a_child_wakes_a_reader_in_its_parent, "") {
  int ends[2] = {};
  REQUIRE(pipe(ends) == 0);
  const std::jthread reader([&] {
    char byte = 0;
    REQUIRE(read(ends[0], &byte, 1) == 1);
  });
  usleep(100);
  status_of([&] { REQUIRE(write(ends[1], "x", 1) == 1); });
}

CORRECT(the_process_counts_its_threads, "") {
  const std::jthread other([](const std::stop_token& stop) {
    while (!stop.stop_requested()) usleep(100);
  });
  std::ifstream status("/proc/self/stat");
  std::string word;
  for (int field = 0; field < 20; ++field) status >> word;
  REQUIRE(word == "2");
}

CORRECT(a_child_has_its_own_memory_and_id, "") {
  const pid_t parent = getpid();
  REQUIRE(status_of([&] {
            changed = 1;
            _exit(getpid() != parent && getppid() == parent ? 7 : 1);
          }) == W_EXITCODE(7, 0));
  REQUIRE(changed == 0);
  REQUIRE(wait(nullptr) == -1 && errno == ECHILD);
}

CORRECT(a_childs_death_is_for_its_parent_to_judge, "") {
  REQUIRE(status_of([] { std::abort(); }) == SIGABRT);
  REQUIRE(status_of([] { *opaque<int*>(nullptr) = 1; }) == SIGSEGV);
  REQUIRE(status_of([] { kill(getpid(), SIGKILL); }) == SIGKILL);
  REQUIRE(status_of([] {
            std::signal(SIGABRT, [](int /*signal*/) { _exit(9); });
            std::abort();
          }) == W_EXITCODE(9, 0));
}

CORRECT(a_child_leaves_data_in_pipes_and_files, "") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  REQUIRE(access("made-by-a-child", F_OK) != 0);
  REQUIRE(status_of([&] {
            REQUIRE(write(ends[1], "x", 1) == 1);
            REQUIRE(creat("made-by-a-child", 0600) >= 0);
            closefrom(3);
          }) == 0);
  close(ends[1]);
  char bytes[2];
  REQUIRE(read(ends[0], bytes, 2) == 1);
  REQUIRE(read(ends[0], bytes, 2) == 0);
  REQUIRE(access("made-by-a-child", F_OK) == 0);
}

CORRECT(a_child_takes_its_time, "") {
  const time_t start = time(nullptr);
  const pid_t child = fork();
  if (child == 0) _exit(static_cast<int>(sleep(100)));
  REQUIRE(waitpid(child, nullptr, 0) == child && time(nullptr) >= start + 100);
}

CORRECT(only_the_forking_thread_goes_on_in_a_child, "") {
  pthread_t other{};
  pthread_create(
      &other, nullptr,
      [](void* /*unused*/) -> void* {
        __atomic_store_n(&changed, 1, __ATOMIC_SEQ_CST);
        return nullptr;
      },
      nullptr);
  REQUIRE(status_of([] {
            const int before = changed;
            sleep(1);
            REQUIRE(changed == before);
          }) == 0);
  pthread_join(other, nullptr);
}

CORRECT(fork_handlers_run, "") {
  pthread_atfork([] { changed = 1; }, [] { changed += 10; }, [] { changed += 20; });
  REQUIRE(status_of([] { _exit(changed); }) == W_EXITCODE(21, 0));
  REQUIRE(changed == 11);
}

SCENARIO(after_exec, "") {
  REQUIRE(changed == 0 && std::getenv("GIVEN") != nullptr);
  REQUIRE(fcntl(40, F_GETFD) == 0 && fcntl(41, F_GETFD) == -1);
  REQUIRE(status_of([] { std::abort(); }) == SIGABRT);
  std::exit(5);
}

CORRECT(exec_starts_the_program_afresh, "") {
  changed = 1;
  REQUIRE(dup2(0, 40) == 40 && dup3(0, 41, O_CLOEXEC) == 41);
  REQUIRE(status_of([] { exec_scenario("after_exec"); }) == W_EXITCODE(5, 0));
}

SCENARIO(a_childs_schedules_are_explored, "crash") {
  REQUIRE(status_of([] { _exit(count_carelessly()); }) == W_EXITCODE(2, 0));
}

SCENARIO(a_child_races, "race", "of a child process") {
  status_of(race);
}

SCENARIO(a_child_waits_for_its_parent, "not-modelled") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  char byte = 0;
  if (fork() == 0) _exit(static_cast<int>(read(ends[0], &byte, 1)));
  REQUIRE(write(ends[1], &byte, 1) == 1);
}

SCENARIO(a_child_shares_memory, "not-modelled", "shares memory") {
  opaque(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  status_of([] {});
}

SCENARIO(a_child_runs_another_program, "not-modelled", "another program") {
  char* const arguments[] = {const_cast<char*>("true"), nullptr};
  status_of([&] { execv("/bin/true", arguments); });
}
