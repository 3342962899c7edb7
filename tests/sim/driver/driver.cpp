// The driver's calls, and the ways to reach them.
#define SCENARIO_MAIN
#include <dlfcn.h>

#include <fstream>
#include <string>
#include <thread>

#include "tests/sim/driver/support.hpp"

namespace {

void add_on_two_streams(bool ordered) {
  const Session session;
  const CUdeviceptr words = zeroed_words(8);
  CUstream first = new_stream();
  CUstream second = new_stream();
  CUevent event = nullptr;
  CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  session.add(words, 8, first);
  CHECK(cuEventRecord(event, first));
  if (ordered) CHECK(cuStreamWaitEvent(second, event, 0));
  session.add(words, 8, second);
  CHECK(cuCtxSynchronize());
  REQUIRE(word_at(words + 28) == 2);
}

void* entry(const char* name, int version, cuuint64_t flags = 0) {
  void* function = nullptr;
  CHECK(cuGetProcAddress(name, &function, version, flags, nullptr));
  return function;
}

template <typename Function>
void* untyped(Function* function) {
  return reinterpret_cast<void*>(function);
}

void count_up_in_plugin(int count) {
  // By its bare name, which only this program's run path resolves.
  void* plugin = dlopen("libdriver_plugin.so", RTLD_NOW);
  REQUIRE(plugin != nullptr);
  void* values = nullptr;
  CHECK(cudaMalloc(&values, 4 * sizeof(int)));
  reinterpret_cast<void (*)(void*, int)>(dlsym(plugin, "plugin_count_up"))(values, count);
  REQUIRE(word_at(reinterpret_cast<CUdeviceptr>(values) + 12) == 3);
  CHECK(cudaFree(values));
}

}  // namespace

// Destroying the context frees what the program did not.
SCENARIO(an_event_orders_two_streams, "pass") {
  add_on_two_streams(true);
}

SCENARIO(two_streams_need_an_event, "race") {
  add_on_two_streams(false);
}

SCENARIO(a_module_from_a_file_has_variables_and_takes_packed_arguments, "pass") {
  const Session session;
  const std::string path = std::string(std::getenv("TMPDIR")) + "/add.ptx";
  std::ofstream(path) << kAddingPtx;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  REQUIRE(cuModuleLoad(&module, "no such file") == CUDA_ERROR_FILE_NOT_FOUND);
  CHECK(cuModuleLoad(&module, path.c_str()));
  REQUIRE(cuModuleGetFunction(&kernel, module, "subtract") == CUDA_ERROR_NOT_FOUND);
  CHECK(cuModuleGetFunction(&kernel, module, "add"));
  CUdeviceptr step = 0;
  CHECK(cuModuleGetGlobal(&step, nullptr, module, "step"));
  CHECK(cuMemsetD32(step, 40, 1));

  CUdeviceptr words = zeroed_words(1);
  size_t bytes = sizeof words;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &words, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  session.add(words, 1);  // The other module has a variable of its own.
  REQUIRE(word_at(words) == 41);
}

SCENARIO(a_kernel_dies_with_its_module, "api-misuse") {
  const Session session;
  CHECK(cuModuleUnload(session.module));
  session.add(zeroed_words(1), 1);
}

SCENARIO(memory_dies_with_its_context, "use-after-free") {
  const Session outer;
  CUdeviceptr words = 0;
  {
    const Session inner;
    words = zeroed_words(1);
  }
  word_at(words);
}

SCENARIO(each_context_has_its_own_default_stream, "race") {
  const Session first;
  const CUdeviceptr words = zeroed_words(1);
  first.add(words, 1);
  const Session second;
  second.add(words, 1);
}

SCENARIO(a_plain_copy_orders_two_contexts, "pass", "", "--devices 2") {
  const Session first;
  const CUdeviceptr from = zeroed_words(1);
  first.add(from, 1);
  CUcontext second = nullptr;
  CHECK(cuCtxCreate(&second, nullptr, 0, 1));
  const CUdeviceptr to = zeroed_words(2);
  CHECK(cuMemcpyDtoD(to, from, 4));
  CHECK(cuCtxPushCurrent(first.context));
  first.add(from, 1);
  CHECK(cuMemcpyPeer(to + 4, second, from, first.context, 4));
  CHECK(cuMemFree(from));
  CHECK(cuCtxPopCurrent(nullptr));
  REQUIRE(word_at(to) == 1 && word_at(to + 4) == 2);
  CHECK(cuCtxDestroy(second));
}

SCENARIO(calls_need_a_start_and_a_context, "pass") {
  CUdeviceptr address = 0;
  REQUIRE(cuMemAlloc(&address, 4) == CUDA_ERROR_NOT_INITIALIZED);
  CHECK(cuInit(0));
  REQUIRE(cuMemAlloc(&address, 4) == CUDA_ERROR_INVALID_CONTEXT);
  CHECK(cudaGetLastError());
  const char* name = nullptr;
  CHECK(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &name));
  REQUIRE(std::string(name) == "CUDA_ERROR_INVALID_CONTEXT");

  CHECK(cudaFree(nullptr));
  CUcontext current = nullptr;
  CUcontext primary = nullptr;
  CHECK(cuCtxGetCurrent(&current));
  CHECK(cuDevicePrimaryCtxRetain(&primary, 0));
  REQUIRE(current == primary);
  address = zeroed_words(1);
  CHECK(cuDevicePrimaryCtxRelease(0));  // The runtime still holds it.
  CHECK(cudaFree(reinterpret_cast<void*>(address)));

  CUstream stream = new_stream();
  std::thread([&] {
    CHECK(cuStreamSynchronize(stream));
    REQUIRE(cuStreamSynchronize(nullptr) == CUDA_ERROR_INVALID_CONTEXT);
  }).join();
}

SCENARIO(every_route_leads_to_the_same_functions, "pass") {
  for (const char* library : {"libcuda.so.1", "libcuda.so", "/nowhere/libcuda.so.580.65.06"}) {
    REQUIRE(dlsym(dlopen(library, RTLD_NOW), "cuMemAlloc_v2") == untyped(cuMemAlloc));
  }
  REQUIRE(dlopen("libnvidia-ml.so.1", RTLD_NOW) == nullptr && dlerror() != nullptr);
  REQUIRE(entry("cuMemAlloc", 12000) == untyped(cuMemAlloc));
  REQUIRE(entry("cuCtxGetDevice", 12000) == untyped(cuCtxGetDevice));
  REQUIRE(entry("cuCtxGetDevice", 13000) == untyped(cuCtxGetDevice_v2));
  REQUIRE(entry("cuStreamQuery", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) ==
          dlsym(RTLD_DEFAULT, "cuStreamQuery_ptsz"));
  REQUIRE(entry("cuNothing", 13000) == nullptr && dlerror() == nullptr);
  void* function = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion("cuMemMap", &function, 12000, cudaEnableDefault));
  REQUIRE(function == untyped(cuMemMap));
}

SCENARIO(an_entry_point_that_is_not_modelled_refuses, "not-modelled") {
  reinterpret_cast<decltype(&cuIpcCloseMemHandle)>(entry("cuIpcCloseMemHandle", 13000))(0);
}

SCENARIO(a_loaded_library_launches, "pass") {
  std::thread(count_up_in_plugin, 4).join();
}

SCENARIO(a_loaded_library_overruns, "out-of-bounds") {
  count_up_in_plugin(5);
}
