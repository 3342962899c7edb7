// Unusual routes to files and to input. Each scenario runs in a folder that the test has made,
// which holds the files "kept" and "doomed".
#include <dlfcn.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cerrno>
#include <ctime>

#define SCENARIO_MAIN
#include "tests/sim/files/support.hpp"

namespace {

template <typename... Arguments>
long by_instruction(long number, Arguments... arguments) {
  const long words[4] = {(long)arguments...};
  register long fourth asm("r10") = words[3];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth)
               : "rcx", "r11", "memory");
  return number;
}

void make_a_choice() {
  together([] {}, [] {});
}

void require_changed() {
  REQUIRE(next_byte(open("kept", O_RDONLY)) == 'n' && access("doomed", F_OK) != 0);
}

template <typename Call>
void change_with_system_calls(Call call) {
  make_a_choice();
  REQUIRE(call(SYS_write, call(SYS_openat, AT_FDCWD, "kept", O_WRONLY), "new", 3) == 3);
  REQUIRE(call(SYS_unlink, "doomed") == 0);
  REQUIRE(call(SYS_unlink, "doomed") < 0);
  require_changed();
}

template <typename Find>
void change_with_functions(Find find) {
  make_a_choice();
  put_byte(reinterpret_cast<int (*)(const char*, int, ...)>(find("open"))("kept", O_WRONLY), 'n');
  REQUIRE(reinterpret_cast<int (*)(const char*)>(find("remove"))("doomed") == 0);
  require_changed();
  REQUIRE(reinterpret_cast<time_t (*)(time_t*)>(find("time"))(nullptr) == time(nullptr));
}

void require_lines(FILE* in) {
  int first = 0;
  int second = 0;
  REQUIRE(in != nullptr && fscanf(in, "%d %d ", &first, &second) == 2 && feof(in));
  REQUIRE(first == 1 && second == 2);
}

}  // namespace

SCENARIO(through_a_deep_plugin, "") {
  make_a_choice();
  void* plugin = dlopen(PLUGIN, RTLD_NOW | RTLD_DEEPBIND);
  REQUIRE(plugin != nullptr && reinterpret_cast<int (*)()>(dlsym(plugin, "save"))());
  require_changed();
}

SCENARIO(through_the_handle_of_libc, "") {
  change_with_functions(
      [](const char* name) { return dlsym(dlopen("libc.so.6", RTLD_NOW), name); });
}

SCENARIO(through_versioned_names, "") {
  change_with_functions([](const char* name) { return dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"); });
}

SCENARIO(through_syscall, "") {
  change_with_system_calls([](auto... words) { return syscall(words...); });
}

SCENARIO(through_the_instruction, "") {
  change_with_system_calls([](auto... words) { return by_instruction(words...); });
}

SCENARIO(through_a_reopened_stream, "") {
  make_a_choice();
  FILE* out = freopen(nullptr, "w", fopen("kept", "r"));
  REQUIRE(out != nullptr && fputs("new", out) >= 0 && fclose(out) == 0 && unlink("doomed") == 0);
  require_changed();
}

SCENARIO(through_an_inherited_descriptor, "") {
  make_a_choice();
  REQUIRE(next_byte(3) == 'o' && pwrite(3, "new", 3, 0) == 3 && unlink("doomed") == 0);
  require_changed();
}

// No replacement sees this function of the C library open its file.
SCENARIO(through_the_inside_of_libc, "") {
  using Open = FILE* (*)(FILE*, const char*, const char*, int);
  FILE* closed = fdopen(dup(0), "r");
  reinterpret_cast<int (*)(FILE*)>(dlsym(RTLD_DEFAULT, "_IO_file_close_it"))(closed);
  const auto open_file = reinterpret_cast<Open>(dlsym(RTLD_DEFAULT, "_IO_file_fopen"));
  REQUIRE(open_file(closed, "kept", "w", 1) == nullptr && errno == EACCES);
}

SCENARIO(instructions_reach_the_models, "") {
  timespec now = {};
  cpu_set_t cpus = {};
  REQUIRE(by_instruction(SYS_clock_gettime, CLOCK_REALTIME, &now) == 0 &&
          now.tv_sec == time(nullptr));
  REQUIRE(by_instruction(SYS_sched_getaffinity, 0, sizeof(cpus), &cpus) == 8);
  REQUIRE(CPU_COUNT(&cpus) == sysconf(_SC_NPROCESSORS_ONLN) &&
          by_instruction(SYS_getpid) == getpid());
  int word = 0;
  together(
      [&] {
        __atomic_store_n(&word, 1, __ATOMIC_SEQ_CST);
        by_instruction(SYS_futex, &word, FUTEX_WAKE, 1);
      },
      [&] {
        while (__atomic_load_n(&word, __ATOMIC_SEQ_CST) == 0) {
          by_instruction(SYS_futex, &word, FUTEX_WAIT, 0);
        }
      });
  double kept = 1.5;
  long number = SYS_sched_yield;
  asm volatile("syscall" : "+a"(number), "+x"(kept) : : "rcx", "r11", "memory");
  REQUIRE(kept == 1.5);
}

SCENARIO(walking_changed_folders, "") {
  make_a_choice();
  REQUIRE(unlink("doomed") == 0 && mkdir("made", 0700) == 0);
  put_byte(creat("made/new", 0600));
  glob_t found = {};
  REQUIRE(glob("*", 0, nullptr, &found) == 0 && glob("*/n*", GLOB_APPEND, nullptr, &found) == 0);
  REQUIRE(found.gl_pathc == 3 && strcmp(found.gl_pathv[2], "made/new") == 0);
  char dot[] = ".";
  char* roots[] = {dot, nullptr};
  long bytes = 0;
  FTS* walk = fts_open(roots, FTS_PHYSICAL, nullptr);
  while (const FTSENT* entry = fts_read(walk)) {
    if (entry->fts_info == FTS_F) bytes += entry->fts_statp->st_size;
  }
  REQUIRE(fts_close(walk) == 0 && bytes == 4);
  const auto erase = [](const char* path, const struct stat*, int, FTW*) { return remove(path); };
  REQUIRE(nftw("made", erase, 4, FTW_DEPTH | FTW_PHYS) == 0 && access("made", F_OK) != 0);
}

SCENARIO(loading_a_copied_plugin, "") {
  const int copy = creat("copy.so", 0700);
  REQUIRE(sendfile(copy, open(PLUGIN, O_RDONLY), nullptr, 1 << 20) > 0 && close(copy) == 0);
  REQUIRE(dlopen("./copy.so", RTLD_NOW) != nullptr);
}

SCENARIO(reading_nothing, "") {
  struct stat status = {};
  REQUIRE(fstat(0, &status) == 0);
  opaque(stdin);
  make_a_choice();
}

SCENARIO(reading_standard_input, "") {
  make_a_choice();
  require_lines(stdin);
}

SCENARIO(reading_a_path, "") {
  make_a_choice();
  require_lines(fopen(scenario_arguments[0], "r"));
}

SCENARIO(reading_descriptor_3, "") {
  make_a_choice();
  require_lines(fdopen(dup(3), "r"));
}

SCENARIO(updating_a_file, "") {
  REQUIRE(lseek(open("large", O_RDWR), 0, SEEK_END) == 4'000'000);
}

SCENARIO(following_a_file_that_grows, "") {
  const int reader = open("log", O_RDONLY);
  REQUIRE(next_byte(reader) == 'a');
  put_byte(open("log", O_WRONLY | O_APPEND), 'b');
  REQUIRE(next_byte(reader) == 'b');
}

SCENARIO(setting_the_flags_of_a_file, "") {
  long flags = FS_NODUMP_FL;
  ioctl(open("log", O_RDONLY), FS_IOC_SETFLAGS, &flags);
}

SCENARIO(creating_a_file_if_it_is_missing, "") {
  static int creators = 0;
  const auto create = [] {
    if (access("once", F_OK) == 0) return;
    close(creat("once", 0600));
    __atomic_add_fetch(&creators, 1, __ATOMIC_SEQ_CST);
  };
  together(create, create);
  REQUIRE(creators == 1);
}

SCENARIO(writing_a_large_file, "") {
  FILE* out = fopen("made", "w");
  REQUIRE(fprintf(out, "%4000000d", 1) > 0 && fclose(out) == 0);
}

SCENARIO(opening_too_many_files, "") {
  for (int count = 0; count < 900; ++count) REQUIRE(open("kept", O_RDONLY) >= 0);
}

SCENARIO(printing_much, "") {
  static char text[1 << 20];
  memset(text, '\n', sizeof(text));
  for (int count = 0; count < 70; ++count) REQUIRE(write(1, text, sizeof(text)) == sizeof(text));
  FILE* again = fopen("/dev/stderr", "w");
  REQUIRE(fputs("the last ", again) >= 0 && fclose(again) == 0);
  puts("words");
  exit(1);
}
