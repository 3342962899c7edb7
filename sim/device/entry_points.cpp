#include "sim/device/entry_points.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string_view>

#include "sim/protocol/stand_ins.hpp"

namespace heddle::sim::device {
namespace {

// A numbered form of a function, and the version of CUDA that brought it.
struct Revision {
  std::string_view name;
  int since;
};

// From cudaTypedefs.h. Any other numbered name came with CUDA 3.2 or 4, or is refused in every
// form.
constexpr int kOldRevisions = 3020;
constexpr Revision kRevisions[] = {
    {"cuCtxCreate_v3", 11040},        {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},     {"cuCtxSynchronize_v2", 13000},
    {"cuEventElapsedTime_v2", 12080}, {"cuGetProcAddress_v2", 12000},
    {"cuMemAdvise_v2", 12020},        {"cuMemPrefetchAsync_v2", 12020},
    {"cuMemcpyBatchAsync_v2", 13000}, {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
};
constexpr int kNewestRevision = 4;

// Every version in which a function came or changed. The build takes them from cudaTypedefs.h.
constexpr Revision kVersions[] = {
#include "driver_versions.inc"
};

bool is_newer_than(int version, std::string_view base) {
  const auto is_named = [&](const Revision& entry) { return entry.name == base; };
  return std::ranges::any_of(kVersions, is_named) &&
         std::ranges::none_of(kVersions, [&](const Revision& entry) {
           return is_named(entry) && entry.since <= version;
         });
}

// A function of the simulator's, or else the stand-in's refusal of it.
void* driver_symbol(const std::string& name) {
  const std::string library(stand_in_named("CUDA driver").newest());
  void* function = dlsym(dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD), name.c_str());
  // The second call frees the message, which the program must not find.
  if (function == nullptr && dlerror() != nullptr) dlerror();
  return function;
}

}  // namespace

EntryPoint find_entry_point(const std::string& base, int version, bool per_thread) {
  if (!base.starts_with("cu") || base.starts_with("cuda") || base.find('_') != std::string::npos) {
    return {};
  }
  if (is_newer_than(version, base)) return {nullptr, cudaDriverEntryPointVersionNotSufficent};
  for (int revision = kNewestRevision; revision > 0; --revision) {
    const std::string name = revision == 1 ? base : base + "_v" + std::to_string(revision);
    const auto* known = std::ranges::find(kRevisions, name, &Revision::name);
    if (revision > 1 && version < (known != std::end(kRevisions) ? known->since : kOldRevisions)) {
      continue;
    }
    for (const char* suffix : {"_ptsz", "_ptds"}) {
      if (void* twin = per_thread ? driver_symbol(name + suffix) : nullptr)
        return {twin, cudaDriverEntryPointSuccess};
    }
    if (void* function = driver_symbol(name)) return {function, cudaDriverEntryPointSuccess};
  }
  return {};
}

}  // namespace heddle::sim::device
