// Two threads launch one kernel, which races only on a variable of nvcc's own.
#include <pthread.h>

__global__ void do_nothing();

static void* launch(void* /*unused*/) {
  do_nothing<<<1, 1>>>();
  return nullptr;
}

int main() {
  pthread_t other;
  pthread_create(&other, nullptr, launch, nullptr);
  launch(nullptr);
  pthread_join(other, nullptr);
  return cudaDeviceSynchronize();
}
