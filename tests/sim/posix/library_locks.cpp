// The C library's own locks: that of a FILE and the loader's. And calls that involve all threads.
#include <dlfcn.h>

#include <ext/stdio_sync_filebuf.h>
#include <ostream>

#include "tests/sim/posix/threads.hpp"

extern "C" int __fprintf_chk(FILE* stream, int level, const char* format, ...);

static char text[32];
static FILE* log_file;

static void write_dashes() {
  __gnu_cxx::stdio_sync_filebuf<char> buffer(log_file);  // What std::cout writes through.
  std::ostream out(&buffer);
  const auto pause = [](auto /*result*/) { sched_yield(); };
  pause(std::fputc('-', log_file));
  pause(std::fputs(opaque("--"), log_file));
  pause(std::fwrite(opaque("--"), 1, 2, log_file));
  pause(std::fprintf(log_file, "%.1f", 0.5));
  pause(__fprintf_chk(log_file, 1, "%d", 1));
  pause(out.put('-').good());
  out << "--";
}

BUGGY(record_written_in_two_calls, "crash") {
  static FILE* log;
  static bool locks;
  log = std::tmpfile();
  locks = !bug;
  const auto write_record = [] {
    if (locks) flockfile(log);
    std::fputs("<", log);
    std::fputs(">", log);
    if (locks) funlockfile(log);
  };
  const pthread_t other = start(write_record);
  write_record();
  join(other);
  char text[5] = {};
  std::rewind(log);
  REQUIRE(std::fread(text, 1, 4, log) == 4 && std::strcmp(text, "<><>") == 0);
}

BUGGY(record_split_by_another_thread, "crash") {
  log_file = fmemopen(text, sizeof text, "w");
  const pthread_t other = start([] { write_dashes(); });
  if (!bug) flockfile(log_file);
  std::fputc('a', log_file);
  sched_yield();
  std::fputc('b', log_file);
  if (!bug) funlockfile(log_file);
  join(other);
  std::fclose(log_file);
  REQUIRE(std::strstr(text, "ab") != nullptr);
}

BUGGY(joining_a_printer_under_flockfile, "deadlock", "the lock of a FILE that the main thread") {
  flockfile(bug ? stdout : stderr);
  join(start([] { std::printf("%d\n", 1); }));
}

BUGGY(flushing_all_waits_for_a_locked_stream, "deadlock", "the lock of a FILE") {
  static FILE* const flushed = bug ? nullptr : stderr;
  flockfile(stdout);
  join(start([] {
    REQUIRE(ftrylockfile(stdout) != 0);
    std::fflush(flushed);
  }));
}

CORRECT(stream_whose_callback_yields, "") {
  static size_t written = 0;
  const auto write = [](void*, const char*, size_t bytes) -> ssize_t {
    const size_t before = written;
    sched_yield();
    written = before + bytes;
    return static_cast<ssize_t>(bytes);
  };
  log_file = fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr});
  std::setvbuf(log_file, nullptr, _IONBF, 0);
  const pthread_t other = start([] { std::fputs("two", log_file); });
  std::fputs("one", log_file);
  join(other);
  REQUIRE(written == 6);
}

BUGGY(print_before_or_after_a_locked_record, "crash", "", "--strategy dpor") {
  log_file = fmemopen(text, sizeof text, "w");
  if (!bug) flockfile(log_file);
  const pthread_t other = start([] { std::fputc('-', log_file); });
  if (bug) flockfile(log_file);
  std::fputc('a', log_file);
  funlockfile(log_file);
  join(other);
  std::fclose(log_file);
  REQUIRE(text[0] == 'a');
}

// The plugin is found through this program's run path.
static void load_plugin() {
  void* plugin = dlopen("libposix_plugin.so", RTLD_NOW);
  REQUIRE(plugin != nullptr);
  REQUIRE(*static_cast<int*>(dlsym(plugin, "plugin_is_ready")) == 1);
  REQUIRE(dlclose(plugin) == 0);
}

CORRECT(two_threads_load_one_library, "") {
  const pthread_t other = start([] { load_plugin(); });
  REQUIRE(dlsym(RTLD_NEXT, "strverscmp") != nullptr);
  load_plugin();
  join(other);
}

pthread_mutex_t plugin_registry = PTHREAD_MUTEX_INITIALIZER;

BUGGY(lookup_under_a_lock_that_a_constructor_takes, "deadlock", "the loader's lock") {
  const pthread_t other = start([] { load_plugin(); });
  if (bug) pthread_mutex_lock(&plugin_registry);
  REQUIRE(dlsym(RTLD_DEFAULT, "strverscmp") != nullptr);
  if (bug) pthread_mutex_unlock(&plugin_registry);
  join(other);
}

CORRECT(printing_to_a_descriptor, "") {
  int ends[2];
  REQUIRE(pipe(ends) == 0 && dprintf(ends[1], "%s%d", "a", 12) == 3);
  REQUIRE(read(ends[0], text, sizeof text) == 3 && std::strcmp(text, "a12") == 0);
  REQUIRE(dprintf(ends[0], "%d", 1) == -1 && errno == EBADF);
}

CORRECT(dropping_no_privileges_beside_a_thread, "") {
  const pthread_t other = start([] { REQUIRE(setgid(getgid()) == 0); });
  REQUIRE(setuid(getuid()) == 0 && seteuid(geteuid()) == 0);
  join(other);
}
