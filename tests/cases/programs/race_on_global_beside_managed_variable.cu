// Two threads change a global with no lock, in a program that also has a __managed__ variable.
// nvcc's own code for such a variable races harmlessly, and excusing that must not hide this race.
// The global's low byte is always 0xa7, the very value that nvcc's code stores.
// expect: race
// options:
#include <cuda_runtime.h>

#include <mutex>
#include <string>
#include <thread>

__managed__ int launches;
int batch_size = 167;
std::mutex guard;

__global__ void count() {
  ++launches;
}

int main(int argc, char** argv) {
  const bool bug = argc > 1 && std::string(argv[1]) == "bug";
  launches = 0;
  const auto configure = [bug] {
    std::unique_lock lock(guard, std::defer_lock);
    if (!bug) lock.lock();
    batch_size += 256;
  };
  std::thread first(configure);
  std::thread second(configure);
  first.join();
  second.join();
  count<<<1, 1>>>();
  return cudaDeviceSynchronize() == cudaSuccess && launches == 1 ? 0 : 2;
}
