// Work that grows with a number. `scaling_bench WORK COUNT` does that much of one kind.
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

__global__ void number(int* values) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = index;
}

void take_steps(int count) {
  std::mutex mutex;
  int total = 0;
  const auto add = [&] {
    for (int step = 0; step < count / 2; ++step) {
      const std::lock_guard lock(mutex);
      ++total;
    }
  };
  std::thread other(add);
  add();
  other.join();
}

void allocate(int count) {
  std::vector<void*> blocks(count);
  for (void*& block : blocks) cudaMalloc(&block, 256);
  for (void* block : blocks) cudaFree(block);
}

void launch_threads(int count) {
  constexpr int kBlock = 250;
  int* values = nullptr;
  cudaMalloc(&values, count * sizeof(int));
  number<<<count / kBlock, kBlock>>>(values);
  cudaFree(values);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string work = arguments[1];
  (work == "steps"         ? take_steps
   : work == "allocations" ? allocate
                           : launch_threads)(std::stoi(arguments[2]));
  return cudaGetLastError();
}
