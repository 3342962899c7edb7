// A kernel is compiled to PTX at run time, and loaded as a library.
// build: -lnvrtc
#include <nvrtc.h>
#include <cstdio>
#include <string>

int main() {
  const char* source =
      "extern \"C\" __global__ void cube(int* v) { int i = threadIdx.x; v[i] = i * i * i; }";
  const char* target = "--gpu-architecture=compute_80";
  nvrtcProgram program;
  if (nvrtcCreateProgram(&program, source, "cube.cu", 0, nullptr, nullptr)) return 1;
  if (nvrtcCompileProgram(program, 1, &target)) return 1;
  size_t size = 0;
  nvrtcGetPTXSize(program, &size);
  std::string ptx(size, 0);
  nvrtcGetPTX(program, ptx.data());
  nvrtcDestroyProgram(&program);
  cudaLibrary_t library;
  cudaKernel_t kernel;
  if (cudaLibraryLoadData(&library, ptx.data(), nullptr, nullptr, 0, nullptr, nullptr, 0)) return 1;
  if (cudaLibraryGetKernel(&kernel, library, "cube")) return 1;
  int *values, host[4];
  cudaMalloc(&values, sizeof host);
  void* arguments[] = {&values};
  cudaLaunchKernel(reinterpret_cast<const void*>(kernel), 1, 4, arguments, 0, nullptr);
  if (cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost)) return 1;
  std::printf("%d %d %d %d\n", host[0], host[1], host[2], host[3]);
  cudaFree(values);
  cudaLibraryUnload(library);
}
