// Calls that wait for a pipe, a socket or a file lock.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

#include <cerrno>
#include <csignal>

#define SCENARIO_MAIN
#include "tests/sim/files/support.hpp"

namespace {

struct Ends {
  explicit Ends(bool are_sockets = false) {
    int ends[2];
    REQUIRE((are_sockets ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0);
    in = ends[0];
    out = ends[1];
  }

  int in;
  int out;
};

struct TemporaryPath {
  TemporaryPath() {
    const char* folder = getenv("TMPDIR");
    snprintf(text, sizeof(text), "%s/XXXXXX", folder != nullptr ? folder : "/tmp");
    REQUIRE(close(mkstemp(text)) == 0);
  }
  ~TemporaryPath() { unlink(text); }

  char text[4096];
};

int shared;
char large[600'000];

}  // namespace

SCENARIO(a_pipe_orders_its_ends, "pass") {
  const Ends ends;
  together([&] { shared = 1, put_byte(ends.out); },
           [&] { REQUIRE(next_byte(ends.in) == 'x' && shared == 1); });
}

SCENARIO(a_store_after_the_write, "race") {
  const Ends ends;
  together([&] { put_byte(ends.out), shared = 1; }, [&] { next_byte(ends.in), opaque(shared); });
}

SCENARIO(a_write_end_left_open, "deadlock", "which is empty") {
  const Ends ends;
  char byte = 0;
  together([&] { put_byte(ends.out); },
           [&] {
             while (read(ends.in, &byte, 1) == 1) {
             }
           });
}

SCENARIO(a_full_pipe_that_nobody_reads, "deadlock", "which is full") {
  opaque(write(Ends().out, large, sizeof(large)));
}

SCENARIO(more_than_a_pipe_holds, "pass") {
  const Ends ends;
  const iovec pieces[] = {{large, 100'000}, {large, 50'000}};
  together([&] { REQUIRE(writev(ends.out, pieces, 2) == 150'000 && close(ends.out) == 0); },
           [&] {
             char buffer[30'000];
             long total = 0;
             while (const long count = read(ends.in, buffer, sizeof(buffer))) total += count;
             REQUIRE(total == 150'000);
           });
}

SCENARIO(closing_after_a_new_mapping, "pass") {
  const Ends ends;
  char byte = 0;
  REQUIRE(mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0) !=
          MAP_FAILED);
  together([&] { close(ends.out); }, [&] { REQUIRE(read(ends.in, &byte, 1) == 0); });
}

SCENARIO(two_writes_that_arrive_apart, "crash") {
  const Ends ends;
  char both[2];
  together([&] { put_byte(ends.out), put_byte(ends.out); },
           [&] { REQUIRE(read(ends.in, both, 2) == 2); });
}

SCENARIO(receiving_all, "pass") {
  const Ends ends(true);
  char both[2];
  together([&] { put_byte(ends.out), put_byte(ends.out), shutdown(ends.out, SHUT_WR); },
           [&] {
             REQUIRE(recv(ends.in, both, opaque(2), MSG_WAITALL) == 2);
             REQUIRE(recv(ends.in, both, opaque(2), 0) == 0);
           });
}

SCENARIO(a_socket_with_a_timeout, "pass") {
  const Ends ends(true);
  const timeval span = {0, 20000};
  char byte = 0;
  setsockopt(ends.in, SOL_SOCKET, SO_RCVTIMEO, &span, sizeof(span));
  REQUIRE(recv(ends.in, &byte, 1, 0) == -1 && errno == EAGAIN);
}

SCENARIO(trying_until_there_is_something, "pass") {
  const Ends ends(true);
  char byte = 0;
  together([&] { put_byte(ends.out); },
           [&] {
             while (recv(ends.in, &byte, 1, MSG_DONTWAIT) != 1) REQUIRE(errno == EAGAIN);
           });
}

SCENARIO(lines_through_streams, "pass") {
  const Ends ends;
  FILE* in = fdopen(ends.in, "r");
  FILE* out = fdopen(ends.out, "w");
  together([&] { fprintf(out, "one\n%70000d\nthree\n", 2), fclose(out); },
           [&] {
             char line[8];
             int number = 0;
             char* last = nullptr;
             size_t size = 0;
             REQUIRE(fgets(line, opaque(8), in) != nullptr && strcmp(line, "one\n") == 0);
             REQUIRE(fscanf(in, "%d ", &number) == 1 && number == 2);
             REQUIRE(getline(&last, &size, in) == 6 && fread(line, 1, 8, in) == 0 && feof(in));
             free(last);
           });
}

SCENARIO(two_readers_of_one_stream, "pass") {
  const Ends ends;
  FILE* in = fdopen(ends.in, "r");
  const auto take_line = [&] {
    char line[8];
    REQUIRE(fgets(line, sizeof(line), in) != nullptr && strcmp(line, "ab\n") == 0);
  };
  together([&] { together(take_line, take_line); },
           [&] {
             for (const char* letter = "ab\nab\n"; *letter != 0; ++letter)
               put_byte(ends.out, *letter);
           });
}

SCENARIO(exiting_beside_a_blocked_reader, "pass") {
  FILE* in = fdopen(Ends().in, "r");
  char line[8];
  together([&] { opaque(fgets(line, sizeof(line), in)); }, [] { usleep(1), exit(0); });
}

SCENARIO(a_line_that_is_never_flushed, "deadlock") {
  const Ends ends;
  char line[8];
  together([&] { fputs("one\n", fdopen(ends.out, "w")); },
           [&] { opaque(fgets(line, sizeof(line), fdopen(ends.in, "r"))); });
}

SCENARIO(a_line_read_into_a_shared_buffer, "race") {
  const Ends ends;
  put_byte(ends.out, '\n');
  together([&] { opaque(fgets(large, 8, fdopen(ends.in, "r"))); }, [] { opaque(large[0]); });
}

SCENARIO(a_number_scanned_into_a_shared_variable, "race") {
  const Ends ends;
  put_byte(ends.out, '1'), close(ends.out);
  together([&] { opaque(fscanf(fdopen(ends.in, "r"), "%d", &shared)); }, [] { opaque(shared); });
}

SCENARIO(polling_and_selecting, "pass") {
  const Ends ends;
  const Ends idle;
  together(
      [&] { shared = 1, put_byte(ends.out), usleep(1), put_byte(ends.out); },
      [&] {
        pollfd wanted[2] = {{idle.in, POLLIN, 0}, {ends.in, POLLIN, 0}};
        REQUIRE(poll(wanted, opaque(2), -1) == 1 && wanted[1].revents == POLLIN && shared == 1);
        next_byte(ends.in);
        fd_set set = {};
        FD_SET(idle.in, &set);
        FD_SET(ends.in, &set);
        REQUIRE(select(idle.in + 1, &set, nullptr, nullptr, nullptr) == 1);
        REQUIRE(FD_ISSET(ends.in, &set) && !FD_ISSET(idle.in, &set));
        const timespec span = {0, 1000};
        REQUIRE(ppoll(wanted, opaque(1), &span, nullptr) == 0);
      });
}

SCENARIO(an_event_loop, "pass") {
  const int event = eventfd(0, 0);
  const int instance = epoll_create1(0);
  epoll_event wanted = {EPOLLIN | EPOLLET, {}};
  REQUIRE(epoll_ctl(instance, EPOLL_CTL_ADD, event, &wanted) == 0);
  together([&] { shared = 1, eventfd_write(dup(event), 3); },
           [&] {
             eventfd_t value = 0;
             REQUIRE(epoll_wait(instance, &wanted, 1, -1) == 1 && shared == 1);
             REQUIRE(epoll_wait(instance, &wanted, 1, 1) == 0);
             REQUIRE(eventfd_read(event, &value) == 0 && value == 3);
           });
}

SCENARIO(a_timer_descriptor, "not-modelled") {
  opaque(timerfd_create(CLOCK_MONOTONIC, 0));
}

SCENARIO(a_named_pipe, "pass") {
  const TemporaryPath path;
  REQUIRE(unlink(path.text) == 0 && mkfifo(path.text, 0600) == 0);
  together(
      [&] {
        FILE* out = fopen(path.text, "w");
        REQUIRE(fputc('x', out) == 'x' && fclose(out) == 0);
      },
      [&] {
        const int in = open(path.text, O_RDONLY);
        char byte = 0;
        REQUIRE(next_byte(in) == 'x' && read(in, &byte, 1) == 0);
      });
}

SCENARIO(a_named_pipe_with_one_end, "deadlock", "named pipe") {
  const TemporaryPath path;
  REQUIRE(unlink(path.text) == 0 && mkfifo(path.text, 0600) == 0);
  opaque(open(path.text, O_WRONLY));
}

SCENARIO(file_locks_keep_threads_apart, "pass") {
  const TemporaryPath path;
  const auto with_flock = [&] {
    const int file = open(path.text, O_RDONLY);
    REQUIRE(flock(file, LOCK_EX) == 0);
    ++shared, usleep(1), close(file);
  };
  together(with_flock, with_flock);
  const auto with_range = [&] {
    const int file = open(path.text, O_RDWR);
    struct flock range = {F_WRLCK, SEEK_SET, 4, 4, 0};
    REQUIRE(fcntl(file, F_OFD_SETLKW, &range) == 0);
    ++shared, usleep(1), range.l_type = F_UNLCK;
    REQUIRE(fcntl(file, F_OFD_SETLK, &range) == 0);
  };
  together(with_range, with_range);
}

SCENARIO(the_rules_of_file_locks, "pass") {
  const TemporaryPath path;
  const int one = open(path.text, O_RDWR);
  const int two = open(path.text, O_RDWR);
  const int copy = dup(one);
  REQUIRE(flock(one, LOCK_SH) == 0 && flock(two, LOCK_SH) == 0 && flock(two, LOCK_UN) == 0);
  REQUIRE(close(one) == 0 && flock(two, LOCK_EX | LOCK_NB) == -1 && errno == EWOULDBLOCK);
  REQUIRE(lockf(copy, F_LOCK, 10) == 0 && lockf(two, F_TLOCK, 10) == 0);
  struct flock range = {F_UNLCK, SEEK_SET, 0, 4, 0};
  REQUIRE(fcntl(copy, F_SETLK, &range) == 0);
  range = {F_RDLCK, SEEK_SET, 0, 0, 0};
  REQUIRE(fcntl(two, F_OFD_GETLK, &range) == 0 && range.l_start == 4 && range.l_len == 6);
  range = {F_WRLCK, SEEK_SET, 0, 0, 0};
  REQUIRE(close(copy) == 0 && flock(two, LOCK_EX) == 0 && fcntl(two, F_OFD_SETLK, &range) == 0);
}

SCENARIO(a_lock_of_the_process_keeps_no_thread_out, "race") {
  const TemporaryPath path;
  const auto count = [&] {
    const int file = open(path.text, O_RDWR);
    REQUIRE(lockf(file, F_LOCK, 0) == 0);
    ++shared, close(file);
  };
  together(count, count);
}

SCENARIO(locking_a_file_twice, "deadlock", "a lock on a file") {
  const TemporaryPath path;
  flock(open(path.text, O_RDONLY), LOCK_EX);
  flock(open(path.text, O_RDWR), LOCK_EX);
}

SCENARIO(flushing_to_no_reader, "crash", "SIGPIPE") {
  const Ends ends;
  FILE* out = fdopen(ends.out, "w");
  together([&] { close(ends.in); }, [&] { fputc('x', out), fflush(out); });
}

SCENARIO(ways_to_survive_sigpipe, "pass") {
  const Ends ends(true);
  close(ends.in);
  const auto fails = [&](int flags) {
    return send(ends.out, "x", 1, flags) == -1 && errno == EPIPE;
  };
  REQUIRE(fails(MSG_NOSIGNAL));
  sigset_t set = {};
  sigset_t pending = {};
  const timespec at_once = {};
  sigaddset(&set, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  REQUIRE(fails(0) && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1);
  REQUIRE(sigtimedwait(&set, nullptr, &at_once) == SIGPIPE);
  static volatile sig_atomic_t handled = 0;
  signal(SIGPIPE, [](int /*signal*/) { handled = handled + 1; });
  REQUIRE(fails(0) && handled == 0);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  REQUIRE(handled == 1 && fails(0) && handled == 2);
  signal(SIGPIPE, SIG_IGN);
  REQUIRE(fails(0));
}
