// Shutdown destroys a mutex that a late logger then locks, which is undefined (POSIX,
// pthread_mutex_destroy); glibc returns EINVAL and takes no lock.
// expect: api-misuse
// options:
#include <pthread.h>
#include <atomic>
#include <string>
#include <thread>

static pthread_mutex_t log_mutex;
static std::atomic<bool> closing{false};
static int lines;

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  pthread_mutex_init(&log_mutex, nullptr);
  std::thread logger([] {
    while (!closing) std::this_thread::yield();
    pthread_mutex_lock(&log_mutex);
    ++lines;
    pthread_mutex_unlock(&log_mutex);
  });
  if (bug) pthread_mutex_destroy(&log_mutex);
  closing = true;
  logger.join();
  if (!bug) pthread_mutex_destroy(&log_mutex);
}
