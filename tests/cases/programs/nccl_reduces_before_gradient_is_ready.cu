// The all-reduce runs on its own stream and does not wait for the kernel that makes the gradient.
// One rank is enough to show it.
// expect: race
// options:
// build: -lnccl
#include <nccl.h>
#include <string>

__global__ void backward(float* gradient) {
  gradient[threadIdx.x] = 2;
}

int main(int argc, char** argv) {
  ncclComm_t rank;
  if (ncclCommInitAll(&rank, 1, nullptr)) return 1;
  float *gradient, *total, first = 0;
  cudaMalloc(&gradient, 256), cudaMalloc(&total, 256);
  cudaMemset(gradient, 0, 256);
  cudaStream_t compute, network;
  cudaStreamCreate(&compute), cudaStreamCreate(&network);
  cudaEvent_t ready;
  cudaEventCreate(&ready);
  backward<<<1, 64, 0, compute>>>(gradient);
  cudaEventRecord(ready, compute);
  if (argc < 2 || std::string(argv[1]) != "bug") cudaStreamWaitEvent(network, ready);
  if (ncclAllReduce(gradient, total, 64, ncclFloat, ncclSum, rank, network)) return 1;
  cudaMemcpy(&first, total, sizeof first, cudaMemcpyDeviceToHost);
  ncclCommDestroy(rank);
  cudaFree(gradient), cudaFree(total);
  return first == 2 ? 0 : 1;
}
