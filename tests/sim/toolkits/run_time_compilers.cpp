// Uses NVRTC and nvJitLink.
//
//   transcript    prints what their calls answer, which takes no GPU
//   ROUTE [bug]   compiles a kernel by one of the routes in `kRoutes`, and runs it
//   FILE          runs the kernel in that file
#include <cuda_runtime_api.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <cuda.h>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#define SHOW(call) std::printf("%s: %d\n", #call, static_cast<int>(call))

namespace {

using Options = std::vector<const char*>;

constexpr const char* kWhole = R"(
extern "C" __global__ void fill(int* values) {
  values[threadIdx.x] = 3 * threadIdx.x;
})";
constexpr const char* kCaller = R"(
extern __device__ int triple(int value);
extern "C" __global__ void fill(int* values) {
  values[threadIdx.x] = triple(threadIdx.x);
})";
constexpr const char* kCallee = "__device__ int triple(int value) { return 3 * value; }";

template <typename Job, typename GetSize, typename Get>
std::string product(Job job, GetSize get_size, Get get) {
  size_t size = 0;
  get_size(job, &size);
  std::string bytes(size, '\0');
  get(job, bytes.data());
  return bytes;
}

template <typename GetSize, typename Get>
std::string compile(const char* source, const Options& options, GetSize get_size, Get get) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source, "fill.cu", 0, nullptr, nullptr);
  if (nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) != 0) {
    std::puts(product(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
  }
  std::string bytes = product(program, get_size, get);
  nvrtcDestroyProgram(&program);
  return bytes;
}

std::string to_ptx(const char* source) {
  return compile(source, {"-arch=compute_80", "-rdc=true"}, nvrtcGetPTXSize, nvrtcGetPTX);
}

std::string to_cubin(const char* source, const char* option = "-DNOTHING") {
  return compile(source, {"-arch=sm_90", option}, nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

std::string to_lto(const char* source) {
  return compile(source, {"-arch=compute_90", "-dlto", "-rdc=true"}, nvrtcGetLTOIRSize,
                 nvrtcGetLTOIR);
}

std::string link(Options options,
                 const std::vector<std::pair<nvJitLinkInputType, std::string>>& inputs) {
  options.push_back("-arch=sm_90");
  nvJitLinkHandle job = nullptr;
  nvJitLinkCreate(&job, options.size(), options.data());
  for (const auto& [type, bytes] : inputs)
    nvJitLinkAddData(job, type, bytes.data(), bytes.size(), "part");
  if (nvJitLinkComplete(job) != 0) {
    std::puts(product(job, nvJitLinkGetErrorLogSize, nvJitLinkGetErrorLog).c_str());
  }
  std::string cubin = product(job, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
  nvJitLinkDestroy(&job);
  return cubin;
}

std::string link_in_driver() {
  void* functions[4] = {};
  const char* names[] = {"cuLinkCreate", "cuLinkAddData", "cuLinkComplete", "cuLinkDestroy"};
  for (int index = 0; index < 4; ++index) {
    cudaGetDriverEntryPointByVersion(names[index], &functions[index], 12000, cudaEnableDefault);
  }
  CUlinkState job = nullptr;
  reinterpret_cast<decltype(&cuLinkCreate)>(functions[0])(0, nullptr, nullptr, &job);
  for (std::string text : {to_ptx(kCaller), to_ptx(kCallee)}) {
    reinterpret_cast<decltype(&cuLinkAddData)>(functions[1])(
        job, CU_JIT_INPUT_PTX, text.data(), text.size(), "part", 0, nullptr, nullptr);
  }
  void* bytes = nullptr;
  size_t size = 0;
  reinterpret_cast<decltype(&cuLinkComplete)>(functions[2])(job, &bytes, &size);
  std::string cubin(static_cast<char*>(bytes), size);
  reinterpret_cast<decltype(&cuLinkDestroy)>(functions[3])(job);
  return cubin;
}

const std::map<std::string, std::string (*)()> kRoutes = {
    {"ptx", [] { return to_ptx(kWhole); }},
    {"cubin", [] { return to_cubin(kWhole); }},
    {"written_header",
     [] {
       // As an autotuner does, it compiles one source with each version of a header.
       std::string cubin;
       for (const char* text : {"", kWhole}) {
         std::ofstream("/tmp/heddle_written_header.h") << text;
         cubin = to_cubin("#include <heddle_written_header.h>", "-I/tmp");
       }
       std::remove("/tmp/heddle_written_header.h");
       return cubin;
     }},
    {"linked",
     [] {
       return link({}, {{NVJITLINK_INPUT_PTX, to_ptx(kCaller)},
                        {NVJITLINK_INPUT_CUBIN, to_cubin(kCallee, "-rdc=true")}});
     }},
    {"optimized_together",
     [] {
       return link({"-lto"}, {{NVJITLINK_INPUT_LTOIR, to_lto(kCaller)},
                              {NVJITLINK_INPUT_LTOIR, to_lto(kCallee)}});
     }},
    {"partly_optimized",
     [] {
       return link({"-lto"}, {{NVJITLINK_INPUT_PTX, to_ptx(kCaller)},
                              {NVJITLINK_INPUT_LTOIR, to_lto(kCallee)}});
     }},
    {"linked_in_driver", link_in_driver}};

int run(const std::string& route, unsigned threads) {
  int* values = nullptr;
  cudaMalloc(reinterpret_cast<void**>(&values), 4 * sizeof(int));
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  void* arguments[] = {&values};
  int last = 0;
  if (kRoutes.contains(route)) {
    cudaLibraryLoadData(&library, kRoutes.at(route)().data(), nullptr, nullptr, 0, nullptr, nullptr,
                        0);
  } else {
    cudaLibraryLoadFromFile(&library, route.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  }
  cudaLibraryGetKernel(&kernel, library, "fill");
  cudaLaunchKernel(kernel, 1, threads, arguments, 0, nullptr);
  cudaMemcpy(&last, values + 3, sizeof last, cudaMemcpyDeviceToHost);
  cudaFree(values);
  return last == 9 ? 0 : 1;
}

void show_nvrtc() {
  const char* source =
      "#include \"n.h\"\ntemplate <int K> __global__ void k(int* p) { int unused; *p = K + N; }";
  const char* header = "#define N 1";
  const char* header_name = "n.h";
  const char* target = "-arch=sm_90";
  const char* nonsense = "--nonsense";
  const char* lowered = nullptr;
  nvrtcProgram program = nullptr;
  size_t size = 99;
  SHOW(nvrtcCreateProgram(nullptr, source, "k.cu", 0, nullptr, nullptr));
  SHOW(nvrtcCreateProgram(&program, nullptr, "k.cu", 0, nullptr, nullptr));
  SHOW(nvrtcCreateProgram(&program, source, "k.cu", -1, nullptr, nullptr));
  SHOW(nvrtcCreateProgram(&program, source, "k.cu", 1, nullptr, nullptr));
  SHOW(nvrtcCompileProgram(nullptr, 0, nullptr));
  SHOW(nvrtcDestroyProgram(nullptr));
  SHOW(nvrtcCreateProgram(&program, source, "k.cu", 1, &header, &header_name));
  SHOW(nvrtcGetPTXSize(program, &size));
  SHOW(size);
  SHOW(nvrtcGetCUBINSize(program, &size));
  SHOW(size);
  SHOW(nvrtcGetProgramLogSize(program, &size));
  SHOW(size);
  SHOW(nvrtcGetPTXSize(program, nullptr));
  SHOW(nvrtcGetPTX(program, nullptr));
  SHOW(nvrtcAddNameExpression(program, "k<2>"));
  SHOW(nvrtcAddNameExpression(program, nullptr));
  SHOW(nvrtcGetLoweredName(program, "k<2>", &lowered));
  SHOW(nvrtcCompileProgram(program, -1, nullptr));
  SHOW(nvrtcCompileProgram(program, 1, nullptr));
  SHOW(nvrtcCompileProgram(program, 1, &nonsense));
  std::puts(product(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
  SHOW(nvrtcCompileProgram(program, 1, &target));
  std::puts(product(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str());
  SHOW(nvrtcAddNameExpression(program, "k<3>"));
  SHOW(nvrtcGetLoweredName(program, "k<3>", &lowered));
  SHOW(nvrtcGetLoweredName(program, "k<2>", &lowered));
  std::puts(lowered);
  SHOW(nvrtcGetLTOIRSize(program, &size));
  SHOW(size);
  SHOW(nvrtcDestroyProgram(&program));
  SHOW(program == nullptr);
  SHOW(nvrtcDestroyProgram(&program));
  SHOW(to_cubin("this does not compile").size());
  std::puts(compile(kWhole, {"-lineinfo"}, nvrtcGetPTXSize, nvrtcGetPTX).c_str());
  int number = 0;
  SHOW(nvrtcVersion(&number, &number));
  SHOW(nvrtcGetNumSupportedArchs(&number));
  std::vector<int> architectures(number);
  SHOW(nvrtcGetSupportedArchs(architectures.data()));
  SHOW(architectures.at(0));
  std::puts(nvrtcGetErrorString(NVRTC_ERROR_COMPILATION));
}

void show_nvjitlink() {
  const char* target = "-arch=sm_90";
  const char* nonsense = "-nonsense";
  const std::string caller = to_ptx(kCaller);
  nvJitLinkHandle job = nullptr;
  size_t size = 0;
  unsigned major = 0;
  unsigned minor = 0;
  SHOW(nvJitLinkVersion(&major, &minor));
  SHOW(major);
  SHOW(nvJitLinkCreate(nullptr, 1, &target));
  SHOW(nvJitLinkCreate(&job, 0, nullptr));
  SHOW(nvJitLinkCreate(&job, 1, &nonsense));
  SHOW(nvJitLinkCreate(&job, 1, &target));
  SHOW(nvJitLinkComplete(nullptr));
  SHOW(nvJitLinkGetLinkedCubinSize(job, &size));
  SHOW(nvJitLinkAddData(job, NVJITLINK_INPUT_CUBIN, caller.data(), caller.size(), "no cubin"));
  SHOW(nvJitLinkAddFile(job, NVJITLINK_INPUT_PTX, "/no/such/file"));
  SHOW(nvJitLinkDestroy(&job));
  SHOW(nvJitLinkDestroy(nullptr));
  link({}, {{NVJITLINK_INPUT_PTX, caller}});
}

}  // namespace

int main(int count, char** arguments) {
  const std::string mode = count > 1 ? arguments[1] : "transcript";
  if (mode != "transcript") return run(mode, count > 2 ? 5 : 4);
  show_nvrtc();
  show_nvjitlink();
}
