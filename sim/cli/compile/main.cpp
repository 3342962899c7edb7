// heddle-compile: runs one request of protocol/compilation.hpp in the real NVRTC or nvJitLink.
//
// The request is its standard input, and the reply goes to descriptor 3. A compiler's millions of
// allocations, its locks and its threads are thus no part of the program that is checked.
#include <dlfcn.h>
#include <fmt/core.h>

#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>
#include <stdexcept>

#include "sim/protocol/compilation.hpp"

namespace heddle::sim {
namespace {

// Both libraries return a status, and take only integers and pointers.
class Library {
 public:
  explicit Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  bool has(const std::string& name) const { return find(name) != nullptr; }

  template <typename... Arguments>
  int call(const std::string& name, Arguments... arguments) const {
    if (!has(name)) throw std::runtime_error("the library has no " + name);
    return reinterpret_cast<int (*)(Arguments...)>(find(name))(arguments...);
  }

 private:
  // The first releases of nvJitLink have only numbered names.
  void* find(const std::string& name) const {
    void* function = dlsym(handle_, name.c_str());
    return function != nullptr ? function : dlsym(handle_, ("__" + name + "_12_0").c_str());
  }

  void* handle_;
};

template <typename Item, typename Text>
std::vector<const char*> pointers_to(const std::vector<Item>& items, Text text) {
  std::vector<const char*> pointers;
  pointers.reserve(items.size());
  for (const Item& item : items) pointers.push_back(std::invoke(text, item).c_str());
  return pointers;
}

void collect(const Library& library, const std::string& prefix, void* job,
             std::initializer_list<const char*> products, CompileReply& reply) {
  for (const char* product : products) {
    const std::string getter = prefix + product;
    if (!library.has(getter)) continue;
    size_t size = 0;
    int status = library.call(getter + "Size", job, &size);
    std::string bytes(status == 0 ? size : 0, '\0');
    if (!bytes.empty()) status = library.call(getter, job, bytes.data());
    if (status == 0) {
      reply.products[product] = std::move(bytes);
    } else {
      reply.failures[product] = status;
    }
  }
}

CompileReply list_architectures(const Library& nvrtc) {
  int count = 0;
  nvrtc.call("nvrtcGetNumSupportedArchs", &count);
  CompileReply reply = {.architectures = std::vector<int>(count)};
  reply.status = nvrtc.call("nvrtcGetSupportedArchs", reply.architectures.data());
  return reply;
}

CompileReply compile(const Library& nvrtc, const CompileRequest& request) {
  if (request.inputs.empty()) return list_architectures(nvrtc);
  const auto texts = pointers_to(request.inputs, &CompilerInput::bytes);
  const auto names = pointers_to(request.inputs, &CompilerInput::name);
  const auto options = pointers_to(request.options, std::identity());
  void* program = nullptr;
  CompileReply reply = {nvrtc.call("nvrtcCreateProgram", &program, texts.at(0), names.at(0),
                                   static_cast<int>(texts.size()) - 1, texts.data() + 1,
                                   names.data() + 1)};
  if (reply.status != 0) return reply;
  for (const std::string& expression : request.name_expressions) {
    nvrtc.call("nvrtcAddNameExpression", program, expression.c_str());
  }
  reply.status =
      nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  collect(nvrtc, "nvrtcGet", program, {"ProgramLog", "PTX", "CUBIN", "LTOIR", "NVVM", "OptiXIR"},
          reply);
  for (const std::string& expression : request.name_expressions) {
    const char* lowered = nullptr;
    if (nvrtc.call("nvrtcGetLoweredName", program, expression.c_str(), &lowered) == 0) {
      reply.lowered_names[expression] = lowered;
    }
  }
  return reply;
}

CompileReply link(const Library& linker, const CompileRequest& request) {
  const auto options = pointers_to(request.options, std::identity());
  void* job = nullptr;
  CompileReply reply = {
      linker.call("nvJitLinkCreate", &job, static_cast<uint32_t>(options.size()), options.data())};
  for (const CompilerInput& input : request.inputs) {
    if (reply.status != 0) break;
    reply.status = linker.call("nvJitLinkAddData", job, input.type, input.bytes.data(),
                               input.bytes.size(), input.name.c_str());
  }
  if (reply.status == 0 && request.completes) reply.status = linker.call("nvJitLinkComplete", job);
  if (job == nullptr) return reply;
  // The logs come first, since asking for a product that is not there adds to them.
  collect(linker, "nvJitLinkGet", job, {"ErrorLog", "InfoLog", "LinkedCubin", "LinkedPtx"}, reply);
  return reply;
}

}  // namespace
}  // namespace heddle::sim

int main() {
  using namespace heddle::sim;
  try {
    const CompileRequest request =
        decode_compile_request(std::string(std::istreambuf_iterator<char>(std::cin), {}));
    const Library library(request.library);
    std::ofstream("/proc/self/fd/3")
        << encode(request.links ? link(library, request) : compile(library, request));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", kCompileHelper, error.what());
    return 1;
  }
}
