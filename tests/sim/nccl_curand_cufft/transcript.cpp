// Prints the statuses and results of many calls of one library: nccl, curand or cufft. It exits
// with 77 where there is neither a GPU nor the simulator.
#include "tests/sim/nccl_curand_cufft/transcript.hpp"

#include <string_view>

int main(int count, char** arguments) {
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) return 77;
  const std::string_view library = count == 2 ? arguments[1] : "";
  if (library == "nccl") nccl_transcript(stream);
  if (library == "curand") curand_transcript(stream);
  if (library == "cufft") cufft_transcript(stream);
  SHOW(cudaDeviceSynchronize());
  cudaStreamDestroy(stream);
}
