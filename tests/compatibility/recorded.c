/* The program that the releases' sample files were made from. Changing it spoils them.
 *
 * Two threads each fill one buffer on a stream of their own, which is a race. With an argument they
 * first take two locks in opposite orders. */
#include <cuda_runtime_api.h>
#include <pthread.h>

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static int takes_locks;
static void* buffer;

static void* work(void* first) {
  cudaStream_t stream;
  if (takes_locks) {
    pthread_mutex_lock(first);
    pthread_mutex_lock(first == locks ? locks + 1 : locks);
    pthread_mutex_unlock(locks);
    pthread_mutex_unlock(locks + 1);
  }
  cudaStreamCreate(&stream);
  cudaMemsetAsync(buffer, 0, 64, stream);
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  return NULL;
}

int main(int count, char** arguments) {
  pthread_t thread;
  (void)arguments;
  takes_locks = count > 1;
  cudaMalloc(&buffer, 64);
  pthread_create(&thread, NULL, work, locks);
  work(locks + 1);
  pthread_join(thread, NULL);
  return cudaFree(buffer);
}
