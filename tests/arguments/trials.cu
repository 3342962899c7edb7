// Runs one trial of the table in sim/abi/arguments, and prints what its call returned.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <cudnn.h>
#include <cufftXt.h>
#include <curand.h>
#include <nccl.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

// What the trials may use. There are two devices, and each buffer has 4,096 bytes.

__global__ void kernel() {}

constexpr const char* kPtx =
    ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry kernel() { ret; }";

alignas(4096) char host[4096];
void* device;
void* managed;
CUdeviceptr address;  // Of `device`.
cudaStream_t stream;
cudaEvent_t event;
cudaGraph_t graph;  // Empty.
cudaMemPool_t pool;
CUmodule module;  // Of kPtx.
CUfunction function;
cublasHandle_t blas;
cudnnTensorDescriptor_t tensor;
// Valid properties of a pool and of physical memory, for a trial to change.
cudaMemPoolProps pooled = {cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}};
CUmemAllocationProp physical = {
    CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

// A place for a result that the trial does not look at.
const struct Result {
  template <typename T>
  operator T*() const {
    return static_cast<T*>(std::calloc(1, 4096));
  }
} result;

// The address of a temporary, which lasts until the end of the statement.
template <typename T>
T* at(const T& value) {
  return const_cast<T*>(&value);
}

// A value that is no null pointer, for a field that must be left null.
template <typename T>
T some() {
  return reinterpret_cast<T>(host);
}

// A product of two numbers.
int multiply(cublasOperation_t operation, cudaDataType type, cublasComputeType_t compute) {
  return cublasGemmEx(blas, operation, operation, 1, 1, 1, host, device, type, 1, device, type, 1,
                      host, managed, type, 1, compute, CUBLAS_GEMM_DEFAULT);
}

ncclComm_t one_rank() {
  ncclComm_t comm = nullptr;
  ncclCommInitAll(&comm, 1, nullptr);
  return comm;
}

struct Trial {
  std::string_view name;
  int (*run)();
};

const Trial kTrials[] = {
#include "trials.inc"
};

static bool set_up() {
  const bool failed = cudaMalloc(&device, sizeof host) || cudaMemset(device, 0, sizeof host) ||
                      cudaMallocManaged(&managed, sizeof host) || cudaStreamCreate(&stream) ||
                      cudaEventCreateWithFlags(&event, cudaEventDisableTiming) ||
                      cudaGraphCreate(&graph, 0) || cudaDeviceGetDefaultMemPool(&pool, 0) ||
                      cuModuleLoadData(&module, kPtx) ||
                      cuModuleGetFunction(&function, module, "kernel") || cublasCreate(&blas) ||
                      cudnnCreateTensorDescriptor(&tensor);
  address = reinterpret_cast<CUdeviceptr>(device);
  return !failed;
}

int main(int argc, char** argv) {
  if (argc != 2 || !set_up()) return 2;
  for (const Trial& trial : kTrials) {
    if (trial.name == argv[1]) std::printf("returned %d\n", trial.run());
  }
}
