// Both of its races lie in code without probes. With an argument it fails.
#include <pthread.h>
#include <stddef.h>

int count_hit(void);
int count_miss(void);

static void* count(void* unused) {
  count_hit();
  count_miss();
  return unused;
}

int main(int words, char** arguments) {
  pthread_t other;
  pthread_create(&other, NULL, count, arguments);
  count(NULL);
  pthread_join(other, NULL);
  return words - 1;
}
