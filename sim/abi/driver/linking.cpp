// The driver's linker. It only gathers the PTX of its inputs, which are linked when they are
// loaded.
#include "sim/abi/driver/front.hpp"
#include "sim/abi/program_file.hpp"
#include "sim/device/gpu_choice.hpp"
#include "sim/device/jit_options.hpp"
#include "sim/device/modules.hpp"
#include "sim/libraries/handles.hpp"
#include "sim/ptx/load/cubin.hpp"

namespace {

struct Link {
  std::vector<std::string> texts;
  std::string cubin;
};
constexpr libraries::HandleType<CUlinkState, Link> kDriverLinks{"link"};

Link& link_named(CUlinkState handle) {
  require(handle != nullptr, cudaErrorInvalidResourceHandle);
  return kDriverLinks.get(handle);
}

void add_input(Link& link, CUjitInputType type, const std::string& bytes) {
  require(type >= CU_JIT_INPUT_CUBIN && type < CU_JIT_NUM_INPUT_TYPES);
  if (type == CU_JIT_INPUT_NVVM) refuse("CU_JIT_INPUT_NVVM");
  const std::vector<std::string> texts = ptx_to_link(bytes, settled_gpu().architecture());
  require(type != CU_JIT_INPUT_PTX || !texts.empty(), cudaErrorInvalidPtx);
  link.texts.insert(link.texts.end(), texts.begin(), texts.end());
}

}  // namespace

HEDDLE_EXPORT CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values,
                                    CUlinkState* link) {
  return driver_call("cuLinkCreate", kContext, [&] {
    apply_jit_options(count, options, values);
    required(link) = kDriverLinks.create();
  });
}

HEDDLE_EXPORT CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void* data, size_t size,
                                     const char* /*name*/, unsigned count, CUjit_option* options,
                                     void** values) {
  return driver_call("cuLinkAddData", kInit, [&] {
    require(data != nullptr && size > 0);
    apply_jit_options(count, options, values);
    add_input(link_named(link), type, {static_cast<const char*>(data), size});
  });
}

HEDDLE_EXPORT CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char* path,
                                     unsigned count, CUjit_option* options, void** values) {
  return driver_call("cuLinkAddFile", kInit, [&] {
    require(path != nullptr);
    apply_jit_options(count, options, values);
    const std::optional<std::string> bytes = contents_of_file(path);
    require(bytes.has_value(), cudaErrorFileNotFound);
    add_input(link_named(link), type, *bytes);
  });
}

HEDDLE_EXPORT CUresult cuLinkComplete(CUlinkState handle, void** cubin, size_t* size) {
  return driver_call(__func__, kInit, [&] {
    Link& link = link_named(handle);
    link.cubin = ptx::cubin_with_ptx(ptx::empty_cubin(settled_gpu().architecture()), link.texts);
    required(cubin) = link.cubin.data();
    if (size != nullptr) *size = link.cubin.size();
  });
}

HEDDLE_EXPORT CUresult cuLinkDestroy(CUlinkState link) {
  return driver_call(__func__, kInit, [&] {
    link_named(link);
    kDriverLinks.destroy(link);
  });
}
