// Passes in several ways, in most of which something goes unseen.
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

__global__ void fill(int* values) {
  values[threadIdx.x] = 1;
}

template <typename T>
__global__ void scale(T* values) {
  values[threadIdx.x] = 2;
}

static int turn;

static void* take_turn(void*) {
  __atomic_store_n(&turn, 1, __ATOMIC_SEQ_CST);
  return nullptr;
}

static void* sleep_on(void*) {
  for (;;) sleep(1);
}

int main(int, char** arguments) {
  const auto is = [&](const char* mode) { return std::strcmp(arguments[1], mode) == 0; };
  int devices = 0;
  cudaGetDeviceCount(&devices);
  if (is("needs_two_devices") && devices < 2) return 0;
  int* values = nullptr;
  cudaMalloc(&values, 64);
  pthread_t other;
  bool fills = true;
  bool scales = !is("fills_only");
  if (is("either_kernel")) {
    pthread_create(&other, nullptr, take_turn, nullptr);
    fills = __atomic_load_n(&turn, __ATOMIC_SEQ_CST) == 0;
    scales = !fills;
    pthread_join(other, nullptr);
  }
  if (fills && !is("scales_only")) fill<<<1, 2>>>(values);
  if (scales) scale<<<1, 2>>>(values);
  if (is("ignores_an_error")) cudaSetDevice(5);
  if (is("leaves_a_thread")) pthread_create(&other, nullptr, sleep_on, nullptr);
  cudaDeviceSynchronize();
  cudaFree(values);
}
