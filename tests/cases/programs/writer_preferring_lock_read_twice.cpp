// With a lock that prefers writers, a second read lock waits behind a writer, which waits for the
// first.
// expect: deadlock
// options:
#include <pthread.h>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  pthread_rwlockattr_t attributes;
  pthread_rwlockattr_init(&attributes);
  pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
  pthread_rwlock_t lock;
  pthread_rwlock_init(&lock, &attributes);
  std::thread writer([&] {
    pthread_rwlock_wrlock(&lock);
    pthread_rwlock_unlock(&lock);
  });
  pthread_rwlock_rdlock(&lock);
  if (!bug) pthread_rwlock_unlock(&lock);
  pthread_rwlock_rdlock(&lock);
  pthread_rwlock_unlock(&lock);
  if (bug) pthread_rwlock_unlock(&lock);
  writer.join();
}
