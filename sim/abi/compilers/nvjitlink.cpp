// nvJitLink's links. The real library answers each step, and the cubin that it makes gets the PTX
// of its inputs.
#include <algorithm>
#include <array>

#include "sim/abi/compilers/job.hpp"
#include "sim/abi/program_file.hpp"
#include "sim/device/modules.hpp"
#include "sim/ptx/load/cubin.hpp"

namespace heddle::sim::compilers {
namespace nvjitlink {
namespace {

using libraries::require;

constexpr StatusCode kNullInput = {10, "NVJITLINK_ERROR_NULL_INPUT"};
constexpr StandIn kLinker = {.statuses = {.invalid_value = kNullInput, .bad_handle = kNullInput}};
constexpr int kInvalidInput = 3;

constexpr libraries::HandleType<void*, Job> kLinks{"nvJitLink handle"};

// Asks about one step alone, since the helper remembers nothing.
int try_inputs(Job& job, std::vector<CompilerInput> inputs) {
  job.reply = ask_compiler({.library = job.request.library,
                            .links = true,
                            .completes = false,
                            .options = job.request.options,
                            .inputs = std::move(inputs)});
  return job.reply.status;
}

int add(Job& job, const CompilerInput& input) {
  if (try_inputs(job, {input}) == 0) job.request.inputs.push_back(input);
  return job.reply.status;
}

// Inputs that are optimised together have no PTX of their own, so a second link asks for theirs.
std::vector<std::string> ptx_of_link(const CompileRequest& request, int architecture) {
  const bool optimises = std::ranges::count(request.options, "-lto") > 0;
  CompileRequest together = request;
  together.options.emplace_back("-ptx");
  together.inputs.clear();
  std::vector<std::string> texts;
  for (const CompilerInput& input : request.inputs) {
    const std::vector<std::string> own = device::ptx_to_link(input.bytes, architecture);
    texts.insert(texts.end(), own.begin(), own.end());
    if (optimises && own.empty()) together.inputs.push_back(input);
  }
  if (together.inputs.empty()) return texts;
  // Otherwise functions that only the other inputs call would be dropped as unused.
  if (!texts.empty()) together.options.emplace_back("-Xnvvm=--device-c");
  const CompileReply& reply = ask_compiler(together);
  if (const auto text = reply.products.find("LinkedPtx"); text != reply.products.end()) {
    texts.push_back(text->second);
  }
  return texts;
}

template <size_t kCopy>
int create_link(void** handle, uint32_t count, const char* const* options) {
  return compiler_call(kLinker, "nvJitLinkCreate", [&] {
    std::vector<std::string> given = options_in(options, count);
    libraries::required(handle) = kLinks.create();
    Job& job = kLinks.get(*handle);
    job.request = {.library = state<LoadedCompilers>().nvjitlink.at(kCopy),
                   .links = true,
                   .options = std::move(given)};
    return try_inputs(job, {});
  });
}

int destroy_link(void** handle) {
  return compiler_call(kLinker, "nvJitLinkDestroy", [&] {
    kLinks.destroy(libraries::required(handle)) = {};
    *handle = nullptr;
    return 0;
  });
}

int add_data(void* handle, int type, const char* data, size_t size, const char* name) {
  return compiler_call(kLinker, "nvJitLinkAddData", [&] {
    require(data != nullptr, "the data are null");
    return add(kLinks.get(handle), {name != nullptr ? name : "", {data, size}, type});
  });
}

int add_file(void* handle, int type, const char* path) {
  return compiler_call(kLinker, "nvJitLinkAddFile", [&] {
    require(path != nullptr, "the path is null");
    Job& job = kLinks.get(handle);
    const std::optional<std::string> bytes = contents_of_file(path);
    return bytes ? add(job, {path, *bytes, type}) : kInvalidInput;
  });
}

int complete(void* handle) {
  return compiler_call(kLinker, "nvJitLinkComplete", [&] {
    Job& job = kLinks.get(handle);
    job.reply = ask_compiler(job.request);
    const auto cubin = job.reply.products.find("LinkedCubin");
    if (job.reply.status == 0 && cubin != job.reply.products.end()) {
      const int architecture = ptx::architecture_of_cubin(cubin->second);
      cubin->second = ptx::cubin_with_ptx(cubin->second, ptx_of_link(job.request, architecture));
    }
    return job.reply.status;
  });
}

template <const char* kProduct>
int link_size(void* handle, size_t* size) {
  return compiler_call(kLinker, "an nvJitLinkGet...Size call",
                       [&] { return kLinks.get(handle).give_size(kProduct, size); });
}

template <const char* kProduct>
int link_product(void* handle, char* bytes) {
  return compiler_call(kLinker, "an nvJitLinkGet... call",
                       [&] { return kLinks.get(handle).give(kProduct, bytes); });
}

constexpr char kErrorLog[] = "ErrorLog";
constexpr char kInfoLog[] = "InfoLog";
constexpr char kLinkedCubin[] = "LinkedCubin";
constexpr char kLinkedPtx[] = "LinkedPtx";

}  // namespace
}  // namespace nvjitlink

FrontTable nvjitlink_fronts(size_t copy) {
  using namespace nvjitlink;
  constexpr std::array<decltype(&create_link<0>), kMostCopies> kCreate = {
      create_link<0>, create_link<1>, create_link<2>, create_link<3>};
  return {front("nvJitLinkCreate", kCreate.at(copy)),
          front("nvJitLinkDestroy", destroy_link),
          front("nvJitLinkAddData", add_data),
          front("nvJitLinkAddFile", add_file),
          front("nvJitLinkComplete", complete),
          front("nvJitLinkGetErrorLogSize", link_size<kErrorLog>),
          front("nvJitLinkGetErrorLog", link_product<kErrorLog>),
          front("nvJitLinkGetInfoLogSize", link_size<kInfoLog>),
          front("nvJitLinkGetInfoLog", link_product<kInfoLog>),
          front("nvJitLinkGetLinkedCubinSize", link_size<kLinkedCubin>),
          front("nvJitLinkGetLinkedCubin", link_product<kLinkedCubin>),
          front("nvJitLinkGetLinkedPtxSize", link_size<kLinkedPtx>),
          front("nvJitLinkGetLinkedPtx", link_product<kLinkedPtx>)};
}

}  // namespace heddle::sim::compilers
