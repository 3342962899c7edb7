// Prints a real GPU's answers to the operations, as gpu_answers.txt holds them. It needs sm_90.
// With --all it prints every answer, which shows the case in which the executor differs.
#include <cuda_runtime.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "tests/sim/ptx/matrix_cases.hpp"
#include "tests/sim/ptx/operations.hpp"

namespace {

using heddle::sim::ptx::MatrixCase;
using heddle::sim::ptx::OperationCase;

void check(cudaError_t status, const std::string& doing) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", doing.c_str(), cudaGetErrorString(status));
  std::exit(1);
}

template <class Case>
std::vector<uint64_t> answers_of(const Case& operation, const std::string& name, size_t count,
                                 uint32_t blocks, uint32_t threads) {
  const std::vector<uint64_t> inputs = operation.inputs();
  std::vector<uint64_t> answers(count);
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryLoadData(&library, operation.module().c_str(), nullptr, nullptr, 0, nullptr,
                            nullptr, 0),
        name);
  check(cudaLibraryGetKernel(&kernel, library, "operation"), name);
  void* source = nullptr;
  void* target = nullptr;
  check(cudaMalloc(&source, inputs.size() * 8), name);
  check(cudaMalloc(&target, answers.size() * 8), name);
  check(cudaMemcpy(source, inputs.data(), inputs.size() * 8, cudaMemcpyDefault), name);
  check(cudaMemset(target, 0, answers.size() * 8), name);
  std::array<void*, 2> arguments = {&source, &target};
  check(cudaLaunchKernel(kernel, blocks, threads, arguments.data(), 0, nullptr), name);
  check(cudaMemcpy(answers.data(), target, answers.size() * 8, cudaMemcpyDefault), name);
  check(cudaFree(source), name);
  check(cudaFree(target), name);
  check(cudaLibraryUnload(library), name);
  return answers;
}

void print(const std::string& name, const std::vector<uint64_t>& values) {
  std::printf("%s =", name.c_str());
  for (const uint64_t value : values) std::printf(" %" PRIx64, value);
  std::printf("\n");
}

}  // namespace

int main(int argc, char** argv) {
  const bool prints_all = argc > 1 && std::string(argv[1]) == "--all";
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0), "looking for a GPU");
  std::printf("# Written by ptx_record_answers on an %s.\n", device.name);
  for (const OperationCase& operation : heddle::sim::ptx::operations()) {
    const std::vector<uint64_t> answers = answers_of(
        operation, operation.code, OperationCase::kCases, OperationCase::kCases / 256, 256);
    print(operation.code, prints_all ? answers : operation.summary(answers));
  }
  for (const MatrixCase& matrix : heddle::sim::ptx::matrix_cases()) {
    const std::vector<uint64_t> answers =
        answers_of(matrix, matrix.name, matrix.answer_count(), matrix.blocks(), matrix.threads);
    print(matrix.name, prints_all ? answers : std::vector{heddle::sim::ptx::hash_of(answers)});
  }
}
