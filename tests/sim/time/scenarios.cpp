// Hangs beside tickers and the long jobs that resemble them, long time-outs, and processor clocks.
#define SCENARIO_MAIN
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

#include "tests/support/scenario.hpp"

namespace {

constexpr long kMillisecond = 1'000'000;
constexpr long kSecond = 1000 * kMillisecond;

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
pthread_cond_t stopping = PTHREAD_COND_INITIALIZER;
bool is_ready = false;  // Under `mutex`.
std::atomic<bool> stop;
std::atomic<bool> done;
std::atomic<long> ticks;
std::atomic<long> items;
int* request = nullptr;

pthread_t start(void (*body)()) {
  pthread_t thread{};
  const auto run = [](void* function) -> void* {
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  pthread_create(&thread, nullptr, run, reinterpret_cast<void*>(body));
  return thread;
}

void join(pthread_t thread) {
  pthread_join(thread, nullptr);
}

long read(clockid_t clock) {
  timespec time{};
  REQUIRE(clock_gettime(clock, &time) == 0);
  return time.tv_sec * kSecond + time.tv_nsec;
}

timespec to_timespec(long time) {
  return {time / kSecond, time % kSecond};
}

void nap(long span) {
  const timespec time = to_timespec(span);
  nanosleep(&time, nullptr);
}

void set_ready() {
  pthread_mutex_lock(&mutex);
  is_ready = true;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&mutex);
}

void wait_until_ready() {
  pthread_mutex_lock(&mutex);
  while (!is_ready) pthread_cond_wait(&changed, &mutex);  // the endless wait
  pthread_mutex_unlock(&mutex);
}

bool is_ready_within(long span, pthread_cond_t& condition = changed) {
  const timespec deadline = to_timespec(read(CLOCK_REALTIME) + span);
  pthread_mutex_lock(&mutex);
  while (!is_ready && pthread_cond_timedwait(&condition, &mutex, &deadline) == 0) {
  }
  const bool result = is_ready;
  pthread_mutex_unlock(&mutex);
  return result;
}

template <long Period>
void beat() {
  for (; !stop; ++ticks) nap(Period);
}
constexpr auto heartbeat = beat<100 * kMillisecond>;

void hang_beside(void (*ticker)()) {
  start(ticker);
  wait_until_ready();
}

// A job's length, as a share of the --max-polls that the test gives or of the default.
long percent_of_polls(long percent) {
  const char* polls = scenario_arguments[0];
  return (polls != nullptr ? std::atol(polls) : 200'000) / 100 * percent;
}

}  // namespace

// Hangs

SCENARIO(beside_a_heartbeat, "deadlock", "only repeated a cycle") {
  hang_beside(heartbeat);
}

SCENARIO(beside_a_quick_heartbeat, "deadlock") {
  hang_beside(beat<kMillisecond / 10>);
}

SCENARIO(beside_a_heartbeat_with_no_way_out, "deadlock") {
  hang_beside([] {
    for (;; ++ticks) nap(kSecond);
  });
}

SCENARIO(beside_timed_waits, "deadlock") {
  hang_beside([] {
    while (!is_ready_within(kSecond, stopping)) ++ticks;
  });
}

SCENARIO(beside_a_logger_that_allocates, "deadlock|livelock") {
  hang_beside([] {
    for (long line = 0; !stop; ++line) {
      char* text = static_cast<char*>(std::malloc(64));
      std::snprintf(text, 64, "alive %ld", line);
      std::puts(text);
      std::free(text);
      nap(kSecond);
    }
  });
}

SCENARIO(beside_tickers_of_all_paces, "deadlock") {
  start(beat<10 * kMillisecond>);
  start(beat<3600 * kSecond>);
  start([] { nap(kSecond * 3600 * 24 * 365); });
  hang_beside(heartbeat);
}

SCENARIO(beside_a_ticker_that_wakes_a_helper, "deadlock") {
  static sem_t lines;
  sem_init(&lines, 0, 0);
  start([] {
    while (sem_wait(&lines) == 0) ++ticks;
  });
  hang_beside([] {
    for (; !stop; sem_post(&lines)) nap(kSecond);
  });
}

SCENARIO(beside_a_counter_that_yields, "deadlock") {
  hang_beside([] {
    for (; !stop; ++ticks) sched_yield();
  });
}

SCENARIO(beside_a_busy_counter, "deadlock") {
  hang_beside([] {
    while (!stop) ++ticks;
  });
}

SCENARIO(a_worker_beside_a_ticking_main, "deadlock") {
  start(wait_until_ready);
  heartbeat();
}

SCENARIO(a_sleeping_poller_beside_a_heartbeat, "livelock", "signal that never came") {
  start(heartbeat);
  while (!done) nap(10 * kMillisecond);
}

SCENARIO(a_spinning_poller_beside_a_heartbeat, "livelock") {
  start(heartbeat);
  while (!done) sched_yield();
}

SCENARIO(timed_retries_beside_a_heartbeat, "livelock") {
  start(heartbeat);
  while (!is_ready_within(kSecond)) {
  }
}

SCENARIO(joining_a_heartbeat_that_nobody_stops, "livelock") {
  join(start(heartbeat));
}

// Long jobs

CORRECT(joining_a_job_that_sleeps_and_counts, "--runs 2") {
  join(start([] {
    for (long left = percent_of_polls(200); left > 0; --left, ++items) nap(kSecond);
  }));
}

CORRECT(a_job_that_sleeps_beside_a_heartbeat, "--runs 2") {
  start(heartbeat);
  hang_beside([] {
    for (int item = 0; item < 100; ++item, ++items) nap(20 * kSecond);
    set_ready();
  });
}

CORRECT(a_job_that_counts_beside_a_heartbeat, "--runs 2") {
  start(heartbeat);
  hang_beside([] {
    while (items < percent_of_polls(400)) ++items;
    set_ready();
  });
}

CORRECT(a_job_that_can_be_cancelled, "--runs 2") {
  join(start([] {
    for (long left = percent_of_polls(50); left > 0 && !stop; --left, ++items) nap(kMillisecond);
  }));
}

CORRECT(a_long_sleep_beside_a_heartbeat, "--runs 2") {
  start(wait_until_ready);
  start(heartbeat);
  nap(2 * 3600 * kSecond);
}

CORRECT(many_yields_beside_an_idle_thread, "--runs 2") {
  start(wait_until_ready);
  for (long left = percent_of_polls(50); left > 0 && !done; --left) sched_yield();
}

SCENARIO(a_job_without_end, "") {
  join(start([] {
    for (;; ++items) nap(kSecond);
  }));
}

SCENARIO(a_job_that_sometimes_has_no_end, "") {
  const pthread_t other = start([] { done = true; });
  if (!done) return join(other);
  for (;;) ++items;
}

// Long time-outs

namespace {

pthread_t start_request() {
  request = static_cast<int*>(std::malloc(sizeof(int)));
  return start([] {
    *request = 42;
    set_ready();
    done = true;
  });
}

void free_and_join(pthread_t worker) {
  std::free(request);
  join(worker);
}

}  // namespace

SCENARIO(freed_after_a_day, "use-after-free|race") {
  const pthread_t worker = start_request();
  is_ready_within(24 * 3600 * kSecond);
  free_and_join(worker);
}

SCENARIO(freed_after_a_time_out_beside_a_heartbeat, "use-after-free|race") {
  start(heartbeat);
  const pthread_t worker = start_request();
  is_ready_within(30 * kSecond);
  free_and_join(worker);
}

SCENARIO(freed_after_many_tries, "use-after-free|race") {
  const pthread_t worker = start_request();
  for (int tries = 0; tries < 500 && !done; ++tries) nap(10 * kMillisecond);
  free_and_join(worker);
}

SCENARIO(freed_after_spinning_until_a_deadline, "use-after-free|race") {
  const pthread_t worker = start_request();
  const long deadline = read(CLOCK_MONOTONIC) + 60 * kSecond;
  while (!done && read(CLOCK_MONOTONIC) < deadline) sched_yield();
  free_and_join(worker);
}

SCENARIO(freed_if_a_span_was_too_long, "use-after-free|race") {
  const long began = read(CLOCK_MONOTONIC);
  const pthread_t worker = start_request();
  if (!done && read(CLOCK_MONOTONIC) - began > 2 * kSecond) return free_and_join(worker);
  join(worker);
}

SCENARIO(a_bare_spin, "livelock") {
  join(start([] {
    while (!stop) {
    }
  }));
}

// It switches more often than a seed can record.
CORRECT(millions_of_switches, "--runs 1 --strategy random") {
  const auto add = [] {
    for (int round = 0; round < 4'500'000; ++round) ++ticks;
  };
  const pthread_t other = start(add);
  add();
  join(other);
  std::free(opaque(std::malloc(1)));
}

CORRECT(a_long_spin_that_counts, "--runs 2") {
  for (int round = 0; round < 100'000 && !stop; ++round) opaque(round);
}

SCENARIO(a_deadlock_after_a_time_out, "deadlock") {
  const pthread_t worker = start_request();
  if (!is_ready_within(5 * kSecond)) pthread_mutex_lock(&mutex);
  join(worker);
}

SCENARIO(an_assertion_after_a_time_out_that_was_due, "crash") {
  start([] {});
  REQUIRE(is_ready_within(5 * kSecond));
}

CORRECT(giving_up_with_an_assertion, "") {
  const pthread_t worker = start_request();
  const bool is_in_time = is_ready_within(5 * kSecond);
  free_and_join(worker);
  REQUIRE(is_in_time);
}

CORRECT(giving_up_with_a_status_and_hanging_at_exit, "") {
  const pthread_t worker = start_request();
  if (is_ready_within(5 * kSecond)) return free_and_join(worker);
  std::atexit([] { pthread_cond_wait(&stopping, (pthread_mutex_lock(&mutex), &mutex)); });
  std::exit(1);
}

CORRECT(a_watchdog, "") {
  const pthread_t watchdog = start([] { REQUIRE(is_ready_within(60 * kSecond)); });
  join(start([] { ++items; }));
  set_ready();
  join(watchdog);
}

CORRECT(a_generous_sleep, "") {
  const pthread_t worker = start([] { done = true; });
  nap(5 * kSecond);
  REQUIRE(done);
  join(worker);
}

// Processor clocks

CORRECT(processor_clocks_stand_still_in_waits, "") {
  const pthread_t waiter = start([] {
    for (int tries = 0; tries < 100; ++tries) sched_yield();
    wait_until_ready();
  });
  const pthread_t poller = start(beat<kMillisecond>);
  clockid_t of_waiter{};
  clockid_t of_process{};
  REQUIRE(pthread_getcpuclockid(waiter, &of_waiter) == 0);
  REQUIRE(clock_getcpuclockid(getpid(), &of_process) == 0);
  tms spent{};
  const clock_t before = times(&spent);
  nap(200 * kMillisecond);
  REQUIRE(times(&spent) - before >= sysconf(_SC_CLK_TCK) / 5 && spent.tms_utime == 0);
  for (const clockid_t clock :
       {of_waiter, of_process, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID}) {
    REQUIRE(read(clock) < 10 * kMillisecond);
  }
  rusage usage{};
  REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_utime.tv_usec < 10'000);
  stop = true;
  set_ready();
  join(waiter);
  join(poller);
}

CORRECT(a_processor_clock_moves_for_its_spinner_alone, "--runs 10") {
  join(start([] {
    while (read(CLOCK_THREAD_CPUTIME_ID) < 100 * kMillisecond) {
    }
  }));
  REQUIRE(read(CLOCK_PROCESS_CPUTIME_ID) >= 100 * kMillisecond);
  REQUIRE(read(CLOCK_THREAD_CPUTIME_ID) < kMillisecond);
}

SCENARIO(a_busy_wait_costs_processor_time, "crash") {
  const long before = read(CLOCK_PROCESS_CPUTIME_ID);
  const pthread_t worker = start([] {
    while (!stop) {
    }
  });
  nap(100 * kMillisecond);
  stop = true;
  join(worker);
  REQUIRE(read(CLOCK_PROCESS_CPUTIME_ID) - before < 50 * kMillisecond);
}
