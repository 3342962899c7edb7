// What a program of NVRTC and a link of nvJitLink have in common.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/libraries/call.hpp"
#include "sim/libraries/handles.hpp"
#include "sim/protocol/compilation.hpp"

namespace heddle::sim::compilers {

// A process may hold several copies of each library, as of CUDA 12 and 13. Each has its own
// instances of the functions that take no job, so that the work goes to the copy that was called.
inline constexpr size_t kMostCopies = 4;

struct LoadedCompilers {
  std::vector<std::string> nvrtc;
  std::vector<std::string> nvjitlink;
};

using FrontTable = std::vector<std::pair<std::string_view, const void*>>;
template <typename Function>
FrontTable::value_type front(std::string_view name, Function* function) {
  return {name, reinterpret_cast<const void*>(function)};
}

FrontTable nvrtc_fronts(size_t copy);
FrontTable nvjitlink_fronts(size_t copy);

struct Job {
  CompileRequest request;
  CompileReply reply;

  // Copy a product of the reply, or its size, to the program. Each returns the library's status.
  int give_size(const char* product, size_t* size) const;
  int give(const char* product, void* bytes) const;
};

// Fails the call if one is null.
std::vector<std::string> options_in(const char* const* options, int64_t count);

// Has the real library answer, in another process. Equal requests are answered once in a worker.
const CompileReply& ask_compiler(const CompileRequest& request);

// Runs `body`, which returns a status, as the call `name`.
template <typename Body>
int compiler_call(const StandIn& library, std::string_view name, const Body& body) {
  int answer = 0;
  const int failure = libraries::library_call<int>(library, name, device::CallType::kPassive,
                                                   [&] { answer = body(); });
  return failure != 0 ? failure : answer;
}

}  // namespace heddle::sim::compilers
